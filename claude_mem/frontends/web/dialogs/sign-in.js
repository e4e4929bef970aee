// Asks for a token. It is a dialog, so that a draft beneath it is kept.

import { forgetToken, keepAccess, looksLikeToken, project, token } from "../access.js";
import { byId } from "../dom.js";
import { patch } from "../patch.js";
import { openModal } from "./modal.js";

const dialog = byId("sign-in");
const form = byId("sign-in-form");

/** Resolves once there is a token to try. */
export async function askForToken(reason = "") {
  forgetToken();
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
  keepAccess(pasted, project()); // Or an open draft would be saved to the service's own project.
  form.reset();
  dialog.close();
});
