// Try a prompt: what would be injected, and how each score came about.

import { actionButtons } from "../actions.js";
import { LatestAnswer } from "../answers.js";
import { request } from "../api.js";
import { card } from "../card.js";
import { commaSeparated } from "../dialogs/draft.js";
import { byId, el, svg } from "../dom.js";
import { episodeCard } from "../episode-card.js";
import { counted, day, localDayOf } from "../format.js";
import { isComposing } from "../keyboard.js";
import { patch } from "../patch.js";
import { cardList, section } from "../pieces.js";
import { redraw } from "../state.js";

export const title = "Try a prompt";

/** The parts that are held against the gate. The others only break near ties. */
const RELEVANCE = ["meaning", "keywords", "path"];

const TOLD_AS = {
  quotation: "quoted",
  pointer: "only named",
  statement: "what you said of yourself",
  "hand-off": "where the last conversation stopped",
};

const form = byId("trial-form");
const recall = new LatestAnswer();
let tried = null;

export function refresh() {
  if (!tried) return;
  const body = { ...tried, explain: true, dry_run: true };
  recall.ask((signal) => request("POST", "recall", { body, signal }));
}

export function draw() {
  patch(byId("trial-summary"), summary());
  patch(byId("trial-result"), recall.value && result(recall.value));
}

function summary() {
  if (recall.error) return el("span", { class: "error" }, recall.error.message);
  if (!recall.value) return recall.isAwaited && "Trying…";
  const { relevant, standing, episodes, gate } = recall.value;
  const told = counted(distinct(episodes).length, "episode");
  const counts = `${relevant.length} relevant, ${standing.length} standing and ${told}.`;
  return gate === null ? counts : `${counts} The gate for this prompt is ${gate.toFixed(2)}.`;
}

function result({ text, gate, relevant, standing, episodes, near_misses }) {
  const scale = 1.1 * Math.max(gate, ...[...relevant, ...near_misses].map(relevanceOf)) || 1;
  const group = (name, lead, hits, isGated) => {
    const scored = (hit) =>
      card(hit, {
        buttons: actionButtons(hit, ["useful", "useless", "edit"]),
        note: [isGated && meter(relevanceOf(hit), gate, scale), parts(hit)],
      });
    return hits.length > 0 && section(name, lead, cardList(hits.map(scored)));
  };
  return [
    text
      ? section("What Claude would be given", null, el("pre", { id: "injected" }, text))
      : section("What Claude would be given", "Nothing."),
    group("Relevant", "Meaning, keywords and path together must reach the gate.", relevant, true),
    group("Standing", "These hold whatever the prompt is.", standing, false),
    episodes.length > 0 &&
      section("Episodes", "Told in their own words.", cardList(distinct(episodes).map(toldCard))),
    group("Near misses", "The best of those that were not taken as relevant.", near_misses, true),
  ];
}

/** Several statements may be from one episode. */
const distinct = (all) => [...Map.groupBy(all, ({ id }) => id).values()].map(([one]) => one);

const toldCard = (episode) =>
  episodeCard(episode, { more: `${day(localDayOf(episode.at))} · ${TOLD_AS[episode.told_as]}` });

const relevanceOf = (hit) => RELEVANCE.reduce((sum, name) => sum + (hit.parts[name] ?? 0), 0);

function meter(relevance, gate, scale) {
  const share = (value) => `${(100 * Math.max(0, value)) / scale}%`;
  const bar = { y: 4, height: 6, rx: 3 };
  return el(
    "div",
    { class: "meter" },
    svg(
      "svg",
      { height: 14, "aria-hidden": "true" },
      svg("rect", { class: "track", width: "100%", ...bar }),
      svg("rect", { class: relevance >= gate ? "strong" : "weak", width: share(relevance), ...bar }),
      svg("rect", { class: "gate", x: share(gate), width: 2, height: 14 }),
    ),
    el("span", {}, `relevance ${relevance.toFixed(2)}, gate ${gate.toFixed(2)}`),
  );
}

function parts(hit) {
  const part = (name, text) => el("div", {}, el("dt", {}, name), el("dd", {}, text));
  return el(
    "dl",
    { class: "parts" },
    part("score", hit.score.toFixed(3)),
    Object.entries(hit.parts).map(([name, value]) => part(name, value.toFixed(3))),
    part("found by", hit.routes.join(", ")),
  );
}

// Not as you type: if Claude is set to confirm relevance, every try costs tokens.
form.addEventListener("submit", (event) => {
  event.preventDefault();
  tried = { query: form.elements.prompt.value, files: commaSeparated(form.elements.files.value) };
  recall.clear();
  refresh();
  redraw();
});
form.elements.prompt.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
  event.preventDefault();
  form.requestSubmit();
});
