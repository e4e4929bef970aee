// Asks for a token. It is a dialog, so that a draft beneath it is kept.

import { forgetAccess, keepAccess, looksLikeToken, token } from "../access.js";
import { byId } from "../dom.js";
import { patch } from "../patch.js";
import { openModal } from "./modal.js";

const dialog = byId("sign-in");
const form = byId("sign-in-form");

/** Resolves once there is a token to try. */
export async function askForToken(reason = "") {
  forgetAccess();
  patch(byId("sign-in-error"), reason);
  while (!token()) await openModal(dialog);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const pasted = form.elements.token.value.trim();
  if (!looksLikeToken(pasted)) {
    patch(byId("sign-in-error"), "That is not a token. Paste only its letters and digits.");
    return;
  }
  keepAccess(pasted, null); // A user's token names its own project.
  form.reset();
  dialog.close();
});
