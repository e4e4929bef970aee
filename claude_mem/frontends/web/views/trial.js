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
import {
  hasEnough,
  howGated,
  isGated,
  relevanceOf,
  whyLeftOut,
  whyStanding,
  whyTold,
} from "./verdicts.js";

export const title = "Try a prompt";

const STANDING = "These fill the room that is left. In Claude Code, a conversation gets each once.";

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
  const { relevant, standing, episodes } = recall.value;
  const told = counted(distinct(episodes).length, "episode");
  return `${relevant.length} relevant, ${standing.length} standing and ${told}.`;
}

function result({ text, gate, relevant, standing, episodes, near_misses }) {
  const figures = [...relevant, ...near_misses].flatMap((hit) => [relevanceOf(hit), hit.needed]);
  const scale = 1.1 * Math.max(0, ...figures) || 1;
  const group = (name, lead, hits, why) => {
    const scored = (hit) =>
      card(hit, {
        buttons: actionButtons(hit, ["useful", "useless", "edit"]),
        note: [verdict(why(hit)), isGated(hit) && meter(hit, scale), parts(hit)],
      });
    return hits.length > 0 && section(name, lead, cardList(hits.map(scored)));
  };
  return [
    text
      ? section("What Claude would be given", null, el("pre", { id: "injected" }, text))
      : section("What Claude would be given", "Nothing."),
    group("Relevant", howGated(gate, relevant), relevant, whyTold),
    group("Standing", STANDING, standing, whyStanding),
    episodes.length > 0 &&
      section("Episodes", "Told in their own words.", cardList(distinct(episodes).map(toldCard))),
    group("Near misses", "The best of those that were left out.", near_misses, whyLeftOut),
  ];
}

/** Several statements may be from one episode. */
const distinct = (all) => [...Map.groupBy(all, ({ id }) => id).values()].map(([one]) => one);

const toldCard = (episode) =>
  episodeCard(episode, { more: `${day(localDayOf(episode.at))} · ${TOLD_AS[episode.told_as]}` });

const verdict = (text) => el("p", { class: "verdict" }, text);

function meter(hit, scale) {
  const [relevance, needed] = [relevanceOf(hit), hit.needed];
  const digits = [2, 3].find((n) => relevance.toFixed(n) !== needed.toFixed(n)) ?? 2;
  const share = (value) => `${(100 * Math.max(0, value)) / scale}%`;
  const bar = { y: 4, height: 6, rx: 3 };
  return el(
    "div",
    { class: "meter" },
    svg(
      "svg",
      { height: 14, "aria-hidden": "true" },
      svg("rect", { class: "track", width: "100%", ...bar }),
      svg("rect", { class: hasEnough(hit) ? "strong" : "weak", width: share(relevance), ...bar }),
      svg("rect", { class: "gate", x: share(needed), width: 2, height: 14 }),
    ),
    el("span", {}, `relevance ${relevance.toFixed(digits)}, needed ${needed.toFixed(digits)}`),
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
