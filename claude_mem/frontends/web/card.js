// One memory in a list.

import { actionButtons } from "./actions.js";
import { openDetails } from "./dialogs/details.js";
import { button, el } from "./dom.js";
import { correction, labels } from "./labels.js";
import { nameOf } from "./state.js";
import { words } from "./words.js";

/** Archive comes and goes with pinning. After Pin, it would slide under the pointer. */
const USUAL_ACTIONS = ["accept", "reject", "archive", "restore", "edit", "pin"];

/** `note` goes under its words, and the search's `terms` are marked in them. */
export function card(item, { buttons = actionButtons(item, USUAL_ACTIONS), note, terms } = {}) {
  const details = button("Details", () => openDetails(item), { "data-opens": true });
  return el(
    "li",
    { class: "card", "data-key": nameOf(item), "data-status": item.status, tabindex: -1 },
    words(item.content, terms),
    correction(item),
    note,
    el(
      "div",
      { class: "card-foot" },
      labels(item, { terms }),
      el("div", { class: "actions" }, buttons, details),
    ),
  );
}

/** Only its words, on two lines at most, which open its details. */
export function memoryLink(item) {
  const attributes = { class: "link", "data-key": nameOf(item) };
  return button(el("span", { dir: "auto" }, item.content), () => openDetails(item), attributes);
}
