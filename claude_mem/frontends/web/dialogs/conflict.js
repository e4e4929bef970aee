// What is shown beside a draft whose save was refused.

import { button, el } from "../dom.js";
import { badge } from "../labels.js";
import { facts } from "../pieces.js";
import { words } from "../words.js";
import { compared } from "./draft.js";

export function newerVersion(older, newer, { keepMine, takeNewer }) {
  const rows = compared(older, newer)
    .filter(({ text, isChanged }) => text || isChanged)
    .map(({ label, text, isChanged }) => [
      [label, isChanged && badge("changed", "doubtful")],
      words(text || "none"),
    ]);
  return [
    el("h3", { id: "conflict-title" }, "Not saved: the file has a newer version"),
    el("p", { class: "lead" }, "Saving over it replaces only the fields that you changed."),
    facts(rows),
    el(
      "div",
      { class: "buttons" },
      button("Take the newer version", takeNewer),
      button("Save mine over it", keepMine, { class: "primary" }),
    ),
  ];
}

export function vanished({ addAsNew }) {
  return [
    el("h3", { id: "conflict-title" }, "Not saved: this memory is gone"),
    el("p", { class: "lead" }, "Its file was deleted or renamed, or can no longer be read."),
    el("div", { class: "buttons" }, button("Add as a new memory", addAsNew, { class: "primary" })),
  ];
}
