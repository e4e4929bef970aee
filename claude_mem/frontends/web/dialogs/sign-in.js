// Takes a token. It asks in a dialog, so that a draft beneath it is kept for the same user.

import { forgetToken, keepAccess, looksLikeToken, project, token } from "../access.js";
import { FORBIDDEN, UNAUTHORIZED, request } from "../api.js";
import { byId } from "../dom.js";
import { complain } from "../notices.js";
import { patch } from "../patch.js";
import { access, items } from "../state.js";
import { openModal } from "./modal.js";
import { ask } from "./question.js";

export const REFUSED = "That token was not accepted.";

const dialog = byId("sign-in");
const form = byId("sign-in-form");

/** Resolves once there is a token to try. */
export async function askForToken(reason = "") {
  forgetToken();
  patch(byId("sign-in-error"), reason);
  while (!token()) await openModal(dialog);
}

/** The token is not used for anything else until it is known whose it is. */
export async function signIn(given) {
  if (!looksLikeToken(given.token)) {
    refuse("That is not a token. Paste only its letters and digits.");
    return;
  }
  try {
    await admit(given, await request("GET", "access", { as: given }));
  } catch (error) {
    // A user's token opens its own project, whichever this tab had before.
    if (error.status === FORBIDDEN && given.project) await signIn({ token: given.token });
    else refuse(error.status === UNAUTHORIZED ? REFUSED : error.message);
  }
}

const refuse = (reason) => (dialog.open ? patch(byId("sign-in-error"), reason) : complain(reason));

async function admit(given, holder) {
  const isSameUser = items === null || holder.user === access.user;
  const isSameProject =
    (given.project ?? null) === project() && (items === null || holder.project === access.project);
  if (isSameUser && !isSameProject && byId("editor").open) {
    const answers = { yes: "Discard", no: "Keep editing" };
    if (!(await ask("Discard your draft, and open another project?", null, answers))) return;
  }
  keepAccess(given.token, given.project);
  form.reset();
  if (isSameUser && isSameProject) {
    dialog.close();
    return;
  }
  // Nothing of the last user's stays: no draft, search or list. An open draft would ask to stay.
  byId("editor").close();
  byId("editor-form").reset();
  document.body.hidden = true;
  location.reload();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  signIn({ token: form.elements.token.value.trim(), project: project() });
});
