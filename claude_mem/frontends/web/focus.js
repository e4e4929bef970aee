// Keeps the keyboard's place when what had the focus is redrawn or gone.

/** The cards of the view that is shown. */
export const cards = () => [...document.querySelectorAll("main > :not([hidden]) .card")];

/** Returns a function that puts the focus back, or else as near as it can. */
export function rememberFocus() {
  const focused = document.activeElement;
  const dialog = focused.closest("dialog");
  const keys = keysOutwardFrom(focused.closest(".card"));
  return () => {
    if (document.activeElement === focused) return;
    const place = focused.checkVisibility() ? focused : standIn(dialog, keys);
    place.focus({ preventScroll: true });
  };
}

function standIn(dialog, keys) {
  if (dialog?.open) return dialog.querySelector("[autofocus]");
  const byKey = new Map(cards().map((card) => [card.dataset.key, card]));
  return byKey.get(keys.find((key) => byKey.has(key))) ?? document.querySelector("main");
}

/** Its own key, then those of the cards after it, then those before it, nearest first. */
function keysOutwardFrom(card) {
  if (!card) return [];
  const all = cards();
  const at = all.indexOf(card);
  return [...all.slice(at), ...all.slice(0, at).reverse()].map((one) => one.dataset.key);
}
