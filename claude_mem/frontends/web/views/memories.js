// Search, filters and the timeline.

import { LatestAnswer } from "../answers.js";
import { request } from "../api.js";
import { card, cardList } from "../card.js";
import { openNewMemory } from "../dialogs/editor.js";
import { button, byId, el } from "../dom.js";
import { counted, day, localDayOf, memories } from "../format.js";
import { hiddenMatch, matches, termsOf } from "../matching.js";
import { patch } from "../patch.js";
import { Pager, emptyState, section } from "../pieces.js";
import { current, items, redraw } from "../state.js";
import { marked } from "../words.js";
import { Filters } from "./filters.js";

export const title = "Memories";

const TYPING_PAUSE_MS = 150;
const HITS_ASKED = 30;
const HITS_SHOWN = 8;
/** A search returns its best however poor. Unrelated texts are near 0, and answers near 1. */
const LEAST_CLOSENESS = 0.4;
const UNDATED = "";

const filters = new Filters(startOver);
const pager = new Pager();
const hits = new LatestAnswer();
let query = "";
let pause = null;

export function refresh() {
  clearTimeout(pause);
  pause = null;
  if (!query) return;
  const asked = { q: query, limit: HITS_ASKED, ...filters.query };
  hits.ask((signal) => request("GET", "memories", { query: asked, signal }));
}

export function draw() {
  const terms = termsOf(query);
  const matching = items.filter((item) => matches(item, terms));
  const shown = filters.apply(matching);
  const close = closeInMeaning(terms);
  const isSearching = pause !== null || hits.isAwaited;
  byId("memories").classList.toggle("bare", items.length === 0);
  byId("timeline").ariaBusy = String(isSearching);
  patch(byId("found"), summary(shown.length, close.length));
  patch(byId("filters"), filters.draw(matching));
  patch(
    byId("timeline"),
    pager.show(shown, (page) => timeline(page, terms)),
    shown.length + close.length === 0 && !isSearching && nothingFound(matching),
    close.length > 0 && closeSection(close),
    hits.error && el("p", { class: "error" }, `No search by meaning: ${hits.error.message}`),
  );
}

function startOver() {
  pager.reset();
  hits.clear();
  clearTimeout(pause);
  pause = query ? setTimeout(refresh, TYPING_PAUSE_MS) : null;
  redraw();
}

function summary(count, closeCount) {
  if (!query) return memories(count);
  const close = closeCount > 0 ? `, and ${closeCount} close in meaning` : "";
  return counted(count, "match", "matches") + close;
}

function timeline(page, terms) {
  const dayOf = (item) => (item.created_at ? localDayOf(item.created_at) : UNDATED);
  const days = [...Map.groupBy(page, dayOf)].sort(([one], [other]) => (one < other ? 1 : -1));
  return days.map(([date, ofDay]) =>
    el(
      "section",
      { class: "day", "data-key": date },
      el("h2", {}, date === UNDATED ? "Undated" : day(date)),
      cardList(ofDay.map((item) => card(item, { terms, note: whyItMatches(item, terms) }))),
    ),
  );
}

function whyItMatches(item, terms) {
  const match = hiddenMatch(item, terms);
  return match && el("p", { class: "note" }, `${match.label}: `, marked(match.text, terms));
}

function closeInMeaning(terms) {
  const isClose = ({ parts }) =>
    !("meaning" in parts) || parts.meaning + parts.keywords + parts.path >= LEAST_CLOSENESS;
  const found = (hits.value ?? []).filter(isClose).map(current);
  const others = found.filter((item) => item && !matches(item, terms));
  return filters.apply(others).slice(0, HITS_SHOWN);
}

function closeSection(close) {
  const hasModel = hits.value.some((hit) => "meaning" in hit.parts);
  const lead = hasModel ? null : "By keywords only, since no model is in use.";
  return section("Close in meaning", lead, cardList(close.map((item) => card(item))));
}

function nothingFound(matching) {
  if (items.length === 0) {
    const lead = [
      "Add one here, tell Claude to remember something, or bring in the rules that you have with ",
      el("code", {}, "cmem import CLAUDE.md"),
    ];
    return emptyState("No memories yet", lead, button("Add the first", openNewMemory));
  }
  if (matching.length === 0) return emptyState("Nothing matches", "Try fewer or other words.");
  const everything = { type: null, scope: null, status: null, pinned: false, tags: [] };
  const lead = `The filters hide ${memories(matching.length)}.`;
  return emptyState("Nothing matches", lead, button("Show all", () => filters.choose(everything)));
}

function readQuery(event) {
  // Until a composition ends, the field holds the spelling of a word and not the word.
  if (event.isComposing || event.target.value.trim() === query) return;
  query = event.target.value.trim();
  startOver();
}

byId("search").addEventListener("input", readQuery);
byId("search").addEventListener("compositionend", readQuery);

const isWide = matchMedia("(width > 52rem)");
const foldSidebar = () => (byId("sidebar").open = isWide.matches);
isWide.addEventListener("change", foldSidebar);
foldSidebar();
