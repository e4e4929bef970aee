// The live memories in labelled groups.

import { Report, whenAnswered } from "../answers.js";
import { memoryLink } from "../card.js";
import { button, byId, el } from "../dom.js";
import { memories } from "../format.js";
import { patch } from "../patch.js";
import { emptyState, heading } from "../pieces.js";
import { redraw } from "../state.js";

export const title = "Topics";

const LEAD = "The live memories, grouped by what they are about, with the most typical of each.";
const TYPICAL_SHOWN = 5;
const MORE_SHOWN = 20;

const topics = new Report("topics");
const shownByLabel = new Map();

export const refresh = () => topics.refresh();

export function draw() {
  const grid = (all) =>
    all.length > 0
      ? [heading(title, LEAD), el("div", { class: "panels" }, all.map(topic))]
      : emptyState("No topics yet", "Memories are grouped here by what they are about.");
  patch(byId("topics"), whenAnswered(topics, grid));
}

function topic({ label, memories: all }) {
  const shown = shownByLabel.get(label) ?? TYPICAL_SHOWN;
  const typical = all.slice(0, shown).map((item) => el("li", {}, memoryLink(item)));
  const extend = ({ target }) => {
    const panel = target.closest(".panel");
    shownByLabel.set(label, shown + MORE_SHOWN);
    redraw();
    panel.querySelectorAll(".link")[shown].focus();
  };
  return el(
    "section",
    { class: "panel", "data-key": label },
    el("h3", {}, el("bdi", {}, label), el("span", { class: "tally" }, memories(all.length))),
    el("ul", { class: "rows" }, typical),
    all.length > shown && button("Show more", extend, { class: "quiet" }),
  );
}
