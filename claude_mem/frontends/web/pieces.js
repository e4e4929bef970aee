// Small parts that several views share.

import { button, el } from "./dom.js";
import { cards } from "./focus.js";
import { day, localDayOf, number } from "./format.js";
import { announce, complain } from "./notices.js";
import { redraw } from "./state.js";

const PAGE_SIZE = 50;
const UNDATED = "";

export const heading = (title, lead) => [
  el("h2", {}, title),
  lead && el("p", { class: "lead" }, lead),
];

export const section = (title, lead, ...children) =>
  el("section", { "data-key": title, "aria-label": title }, heading(title, lead), children);

export const emptyState = (title, lead, ...children) =>
  el("div", { class: "empty" }, heading(title, lead), children);

export const code = (text) => el("code", {}, text);

export const lines = (values, draw) => values.map((value) => el("div", {}, draw(value)));

export const cardList = (all, look = "") => el("ul", { class: `cards ${look}` }, all);

/** Cards by the day of their time, newest first. */
export function timeline(all, timeOf, cardOf) {
  const dayOf = (one) => (timeOf(one) ? localDayOf(timeOf(one)) : UNDATED);
  const days = [...Map.groupBy(all, dayOf)].sort(([one], [other]) => (one < other ? 1 : -1));
  return days.map(([date, ofDay]) =>
    el(
      "section",
      { class: "day", "data-key": date },
      el("h2", {}, date === UNDATED ? "Undated" : day(date)),
      cardList(ofDay.map(cardOf)),
    ),
  );
}

/** For a terminal, with a button that copies it where the browser can. */
export function command(text) {
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => announce("Copied."),
      () => complain("The browser did not allow copying."),
    );
  const copier = isSecureContext && button("Copy", copy);
  return el("div", { class: "command" }, el("pre", {}, text), copier);
}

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
