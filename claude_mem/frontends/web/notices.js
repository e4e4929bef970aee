// Says how an action went, to the eye and to a screen reader.

import { button, el } from "./dom.js";
import { rememberFocus } from "./focus.js";

const SHOWN_MS = 6000;

/** The `message` may be a function that gives it. One with links stays, so they can be followed. */
export function announce(message) {
  const text = el("p", {}, typeof message === "function" ? message() : message);
  if (text.querySelector("button")) {
    showUntilDismissed(text, "lasting");
    return;
  }
  const notice = show(el("div", { class: "notice" }, text));
  setTimeout(() => notice.remove(), SHOWN_MS);
}

export const complain = (message) => showUntilDismissed(el("p", {}, message), "lasting failure");

/** Or until the next notice. */
function showUntilDismissed(text, look) {
  const restoreFocus = rememberFocus();
  const dismiss = () => {
    notice.remove();
    restoreFocus();
  };
  const notice = show(el("div", { class: `notice ${look}` }, text, button("Dismiss", dismiss)));
}

function show(notice) {
  for (const old of document.querySelectorAll(".notice")) old.remove();
  // All that is behind an open dialog is inert, live regions included.
  const regions = document.querySelectorAll("body > .notices, dialog[open] > .notices");
  return [...regions].at(-1).appendChild(notice);
}
