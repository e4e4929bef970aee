// Opens native dialogs.

import { rememberFocus } from "../focus.js";

const DOUBLE_CLICK_MS = 500;

/** Resolves with its return value once it has closed. */
export function openModal(dialog) {
  // The browser returns the focus too, but only if the element that had it is still there.
  const restoreFocus = rememberFocus();
  dialog.returnValue = "";
  dialog.showModal();
  if (dialog.matches(".drawer")) {
    // A click beside it closes it, but not the second half of the double click that opened it.
    dialog.setAttribute("closedby", "closerequest");
    setTimeout(() => dialog.setAttribute("closedby", "any"), DOUBLE_CLICK_MS);
  }
  return new Promise((resolve) => {
    const closed = () => {
      const isLost = document.activeElement === document.body;
      if (isLost || !document.activeElement.checkVisibility()) restoreFocus();
      resolve(dialog.returnValue);
    };
    dialog.addEventListener("close", closed, { once: true });
  });
}
