// The page's shortcuts.

import { cards } from "./focus.js";

const STEPS = { j: 1, k: -1 };
const TEXT_FIELDS = "textarea, select, input:not([type=radio], [type=checkbox])";

/** Enter and Escape also end an input method's composition. Safari says so only by the code. */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

export function listenForShortcuts(showSearch) {
  addEventListener("keydown", (event) => {
    const isChord = event.ctrlKey || event.metaKey || event.altKey;
    if (isChord || isComposing(event) || document.querySelector("dialog[open]")) return;
    const shortcut = shortcutFor(event, showSearch);
    if (!shortcut) return;
    event.preventDefault();
    shortcut();
  });
}

function shortcutFor({ key, target }, showSearch) {
  if (target.type === "search" && key === "ArrowDown") return () => cards()[0]?.focus();
  if (target.matches(TEXT_FIELDS)) return null;
  if (key === "/") return showSearch;
  if (key in STEPS) return () => step(target.closest(".card"), STEPS[key]);
  const opener = key === "Enter" && target.matches(".card") && target.querySelector("[data-opens]");
  return opener ? () => opener.click() : null;
}

function step(from, distance) {
  const all = cards();
  const isInSight = (card) => card.getBoundingClientRect().top >= 0;
  (from ? all[all.indexOf(from) + distance] : all.find(isInSight))?.focus();
}
