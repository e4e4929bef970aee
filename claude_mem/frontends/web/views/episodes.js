// Past conversations and commits: the newest, or those that a search finds.

import { LatestAnswer, whenAnswered } from "../answers.js";
import { request } from "../api.js";
import { button, byId, el } from "../dom.js";
import { episodeCard } from "../episode-card.js";
import { cards } from "../focus.js";
import { counted, day, localDayOf } from "../format.js";
import { speakerOf } from "../labels.js";
import { holds, termsOf } from "../matching.js";
import { patch } from "../patch.js";
import { cardList, code, emptyState, section, timeline } from "../pieces.js";
import { SearchBox } from "../search-box.js";
import { access, redraw } from "../state.js";

export const title = "Episodes";

const LEAD = "The jobs in your past conversations, and the repo's commits, newest first.";
const PAGE_SIZE = 30;
/** They are turns, and several may be of one episode. */
const HITS_ASKED = 60;
const CLOSE_SHOWN = 8;
const CHARACTERS_BEFORE_A_MATCH = 60;

const newest = new LatestAnswer();
const hits = new LatestAnswer();
export const search = new SearchBox(byId("episode-search"), startOver, find);
let wanted = PAGE_SIZE;

export function refresh() {
  list();
  find();
}

/** One more than is shown tells whether there are more. */
const list = () =>
  newest.ask((signal) => request("GET", "episodes", { query: { limit: wanted + 1 }, signal }));

function find() {
  const query = { q: search.query, limit: HITS_ASKED };
  if (query.q) hits.ask((signal) => request("GET", "episodes", { query, signal }));
}

/** The last hits stay while a word is typed, or the list would empty at each key. */
function startOver() {
  if (!search.query) hits.clear();
  redraw();
}

export function draw() {
  const isSearching = search.isPausing || hits.isAwaited;
  const found = search.query && newest.value && results();
  byId("episodes").classList.toggle("bare", newest.value?.length === 0 && !search.query);
  byId("episode-list").ariaBusy = String(isSearching || newest.isAwaited);
  patch(byId("episodes-found"), found ? summary(found, isSearching) : LEAD);
  patch(byId("episode-list"), found ? hitList(found, isSearching) : whenAnswered(newest, listed));
}

function listed(all) {
  if (all.length === 0) return nothingKept();
  const shown = all.slice(0, wanted);
  return [
    timeline(shown, (one) => one.at, (one) => episodeCard(one, { text: textOf(one) })),
    all.length > shown.length && button("Show more", extend, { class: "more" }),
  ];
}

async function extend() {
  const before = new Set(cards());
  wanted = before.size + PAGE_SIZE;
  await list();
  const firstNew = cards().find((card) => !before.has(card));
  firstNew?.focus();
}

function nothingKept() {
  const learn = [" To read earlier ones and the repo's commits, run ", code("cmem learn")];
  const lead = ["Conversations are kept here as they happen.", access.user === null && learn];
  return emptyState("No episodes yet", lead);
}

/** The service knows only whole words, so what is listed is also matched here, as it is typed. */
function results() {
  const terms = termsOf(search.query);
  const isMatch = ({ title: opening, text, paths }) => holds([opening, text, ...paths], terms);
  const all = [...(hits.value ?? []), ...newest.value.filter(isMatch)];
  const best = [...Map.groupBy(all, (one) => one.id).values()].map(
    (turns) => turns.find(isMatch) ?? turns[0],
  );
  const close = best.filter((one) => !isMatch(one)).slice(0, CLOSE_SHOWN);
  return { terms, matching: best.filter(isMatch), close };
}

function summary({ matching, close }, isSearching) {
  if (isSearching && matching.length === 0) return "Searching…";
  const others = close.length > 0 ? `, and the ${close.length} next best` : "";
  const mayBeMore = hits.value?.length === HITS_ASKED && close.length === 0;
  return (mayBeMore ? "At least " : "") + counted(matching.length, "match", "matches") + others;
}

function hitList({ terms, matching, close }, isSearching) {
  const hit = (one) => {
    const speaker = one.role ? `${speakerOf(one)}: ` : "";
    const text = fromFirstMatch(textOf(one), terms);
    return episodeCard(one, { text: text && speaker + text, more: day(localDayOf(one.at)), terms });
  };
  const isEmpty = matching.length + close.length === 0 && !isSearching && !hits.error;
  return [
    matching.length > 0 && cardList(matching.map(hit)),
    close.length > 0 && section("Next best", null, cardList(close.map(hit))),
    isEmpty && emptyState("Nothing matches", "Try fewer or other words."),
    hits.error && el("p", { class: "error" }, `The search failed: ${hits.error.message}`),
  ];
}

/** Without what only repeats the title, which a commit's text and an opening turn begin with. */
function textOf({ title: opening, text, kind }) {
  const isRepeated = kind === "commit" ? text.startsWith(opening) : text === opening;
  const rest = isRepeated ? text.slice(opening.length).replace(/^\.?\s*/, "") : text;
  return rest.replace(/\n\s*\n/g, "\n");
}

/** A card shows only a few lines of a long turn. */
function fromFirstMatch(text, terms) {
  const places = terms.map((term) => text.toLowerCase().indexOf(term)).filter((at) => at >= 0);
  const start = places.length > 0 ? Math.min(...places) - CHARACTERS_BEFORE_A_MATCH : 0;
  if (start <= CHARACTERS_BEFORE_A_MATCH) return text;
  return `…${text.slice(start).replace(/^\S{0,20}\s|^[\uDC00-\uDFFF]/, "")}`;
}
