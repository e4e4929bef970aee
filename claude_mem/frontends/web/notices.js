// Says how an action went, to the eye and to a screen reader.

import { button, el } from "./dom.js";
import { rememberFocus } from "./focus.js";

const SHOWN_MS = 6000;

export function announce(message) {
  const notice = show(el("p", { class: "notice" }, message));
  setTimeout(() => notice.remove(), SHOWN_MS);
}

/** It stays until it is dismissed, or until the next notice. */
export function complain(message) {
  const restoreFocus = rememberFocus();
  const dismiss = () => {
    notice.remove();
    restoreFocus();
  };
  const notice = show(el("p", { class: "notice failure" }, message, button("Dismiss", dismiss)));
}

function show(notice) {
  for (const old of document.querySelectorAll(".notice")) old.remove();
  // All that is behind an open dialog is inert, live regions included.
  const regions = document.querySelectorAll("body > .notices, dialog[open] > .notices");
  return [...regions].at(-1).appendChild(notice);
}
