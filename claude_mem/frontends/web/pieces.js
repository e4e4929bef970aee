// Small parts that several views share.

import { button, el } from "./dom.js";
import { cards } from "./focus.js";
import { number } from "./format.js";
import { redraw } from "./state.js";

const PAGE_SIZE = 50;

export const heading = (title, lead) => [
  el("h2", {}, title),
  lead && el("p", { class: "lead" }, lead),
];

export const section = (title, lead, ...children) =>
  el("section", { "data-key": title, "aria-label": title }, heading(title, lead), children);

export const emptyState = (title, lead, ...children) =>
  el("div", { class: "empty" }, heading(title, lead), children);

/** Pairs of a name and its value, without those that have none. */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value && value.length !== 0);
  const row = ([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value));
  return el("dl", { class: "facts" }, given.map(row));
}

export function radio(name, isChosen, choose, ...label) {
  const input = el("input", { type: "radio", name, checked: isChosen, onchange: choose });
  return el("label", { class: "choice" }, input, label);
}

/** Shows a long list a page at a time. */
export class Pager {
  #shown = PAGE_SIZE;

  reset() {
    this.#shown = PAGE_SIZE;
  }

  /** What `draw` makes of the pages so far, then a button for the next. */
  show(all, draw) {
    const left = all.length - this.#shown;
    const label = `Show more (${number(left)} left)`;
    const more = button(label, () => this.#extend(), { class: "more", "data-key": "more" });
    return [draw(all.slice(0, this.#shown)), left > 0 && more];
  }

  #extend() {
    const before = new Set(cards());
    this.#shown += PAGE_SIZE;
    redraw();
    const firstNew = cards().find((card) => !before.has(card));
    firstNew?.focus();
  }
}
