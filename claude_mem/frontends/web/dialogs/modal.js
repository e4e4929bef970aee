// Opens native dialogs.

import { rememberFocus } from "../focus.js";

/** Resolves with its return value once it has closed. */
export function openModal(dialog) {
  // The browser returns the focus too, but only if the element that had it is still there.
  const restoreFocus = rememberFocus();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    const closed = () => {
      const isLost = document.activeElement === document.body;
      if (isLost || !document.activeElement.checkVisibility()) restoreFocus();
      resolve(dialog.returnValue);
    };
    dialog.addEventListener("close", closed, { once: true });
  });
}
