// Search, filters and the timeline.

import { LatestAnswer } from "../answers.js";
import { request } from "../api.js";
import { card } from "../card.js";
import { openNewMemory } from "../dialogs/editor.js";
import { button, byId, el } from "../dom.js";
import { counted, memories } from "../format.js";
import { hiddenMatch, matches, termsOf } from "../matching.js";
import { patch } from "../patch.js";
import { Pager, cardList, emptyState, section, timeline } from "../pieces.js";
import { SearchBox } from "../search-box.js";
import { current, items, redraw } from "../state.js";
import { marked } from "../words.js";
import { Filters } from "./filters.js";

export const title = "Memories";

const HITS_ASKED = 30;
const HITS_SHOWN = 8;
/** A search returns its best however poor. Unrelated texts are near 0, and answers near 1. */
const LEAST_CLOSENESS = 0.4;

export const search = new SearchBox(byId("search"), startOver, refresh);
const filters = new Filters(() => search.restart());
const pager = new Pager();
const hits = new LatestAnswer();

export function refresh() {
  if (!search.query) return;
  const asked = { q: search.query, limit: HITS_ASKED, ...filters.query };
  hits.ask((signal) => request("GET", "memories", { query: asked, signal }));
}

export function draw() {
  const terms = termsOf(search.query);
  const matching = items.filter((item) => matches(item, terms));
  const shown = filters.apply(matching);
  const close = closeInMeaning(terms);
  const isSearching = search.isPausing || hits.isAwaited;
  const found = (item) => card(item, { terms, note: whyItMatches(item, terms) });
  byId("memories").classList.toggle("bare", items.length === 0);
  byId("timeline").ariaBusy = String(isSearching);
  patch(byId("found"), summary(shown.length, close.length));
  patch(byId("filters"), filters.draw(matching));
  patch(
    byId("timeline"),
    pager.show(shown, (page) => timeline(page, (item) => item.created_at, found)),
    shown.length + close.length === 0 && !isSearching && nothingFound(matching),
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

const isWide = matchMedia("(width > 52rem)");
const foldSidebar = () => (byId("sidebar").open = isWide.matches);
isWide.addEventListener("change", foldSidebar);
foldSidebar();
