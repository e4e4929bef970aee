// Search, filters and the timeline.

import { LatestAnswer } from "../answers.js";
import { request } from "../api.js";
import { card } from "../card.js";
import { openNewMemory } from "../dialogs/editor.js";
import { button, byId, el } from "../dom.js";
import { counted, memories } from "../format.js";
import { badge } from "../labels.js";
import { hiddenMatch, matches, termsOf } from "../matching.js";
import { patch } from "../patch.js";
import { Pager, cardList, emptyState, section, timeline } from "../pieces.js";
import { SearchBox } from "../search-box.js";
import { access, current, items, redraw } from "../state.js";
import { marked } from "../words.js";
import { Filters } from "./filters.js";

export const title = "Memories";

const HITS_ASKED = 30;
const HITS_SHOWN = 10;
/** A search returns its best however poor. Unrelated texts are near 0, and answers near 1. */
const LEAST_CLOSENESS = 0.4;

export const search = new SearchBox(byId("search"), startOver, refresh);
const filters = new Filters(() => {
  pager.reset();
  redraw();
});
const pager = new Pager();
const hits = new LatestAnswer();

/** The filters are applied here, so that their counts are what choosing them shows. */
export function refresh() {
  if (termsOf(search.query).every((term) => term.startsWith("#"))) return;
  const find = (all, signal) =>
    request("GET", "memories", { query: { q: search.query, limit: HITS_ASKED, all }, signal });
  // Apart, or the archive could crowd out the live ones.
  hits.ask((signal) => Promise.all([find(false, signal), find(true, signal)]));
}

export function draw() {
  const terms = termsOf(search.query);
  const matching = items.filter((item) => matches(item, terms));
  const shown = filters.apply(matching);
  const allClose = closeInMeaning(terms);
  const unfiltered = [...matching, ...allClose];
  const close = filters.apply(allClose);
  const isSearching = search.isPausing || hits.isAwaited;
  const found = (item) => card(item, { terms, note: whyItMatches(item, terms) });
  byId("memories").classList.toggle("bare", items.length === 0);
  byId("timeline").ariaBusy = String(isSearching);
  patch(byId("found"), summary(shown.length, close.length));
  patch(byId("filters-state"), filters.areSet && badge("in use", "good"));
  patch(byId("filters"), filters.draw(unfiltered));
  patch(
    byId("timeline"),
    pager.show(shown, (page) => timeline(page, (item) => item.created_at, found)),
    shown.length + close.length === 0 && !isSearching && nothingFound(unfiltered),
    close.length > 0 && closeSection(close),
    hits.error && el("p", { class: "error" }, `No search by meaning: ${hits.error.message}`),
  );
}

function startOver() {
  pager.reset();
  hits.clear();
  redraw();
}

function summary(count, closeCount) {
  if (!search.query) return memories(count);
  const close = closeCount > 0 ? `, and ${closeCount} close in meaning` : "";
  return counted(count, "match", "matches") + close;
}

function whyItMatches(item, terms) {
  const match = hiddenMatch(item, terms);
  return match && el("p", { class: "note" }, `${match.label}: `, marked(match.text, terms));
}

function closeInMeaning(terms) {
  const isClose = ({ parts }) =>
    !("meaning" in parts) || parts.meaning + parts.keywords + parts.path >= LEAST_CLOSENESS;
  const best = (found, isLive) =>
    found
      .filter(isClose)
      .map(current)
      .filter((item) => item && (item.status === "live") === isLive && !matches(item, terms))
      .slice(0, HITS_SHOWN);
  const [live, all] = hits.value ?? [[], []];
  return [...best(live, true), ...best(all, false)];
}

function closeSection(close) {
  const hasModel = hits.value.flat().some((hit) => "meaning" in hit.parts);
  const lead = hasModel ? null : "By keywords only, since no model is in use.";
  return section("Close in meaning", lead, cardList(close.map((item) => card(item))));
}

function nothingFound(matching) {
  if (items.length === 0) {
    const importing = [" To bring in your rules, run ", el("code", {}, "cmem import CLAUDE.md")];
    const lead = ["Add one here, or tell Claude to remember something.", !access.user && importing];
    return emptyState("No memories yet", lead, button("Add the first", openNewMemory));
  }
  if (matching.length === 0) return emptyState("Nothing matches", "Try fewer or other words.");
  const everything = { type: null, scope: null, status: null, pinned: false, tags: [] };
  const lead = `The filters hide ${memories(matching.length)}.`;
  return emptyState("Nothing matches", lead, button("Show all", () => filters.choose(everything)));
}

const isWide = matchMedia("(width > 52rem)");
const foldSidebar = () => (byId("sidebar").open = isWide.matches);
isWide.addEventListener("change", foldSidebar);
foldSidebar();
