// Asks before something is lost.

import { byId } from "../dom.js";
import { patch } from "../patch.js";
import { openModal } from "./modal.js";

const dialog = byId("question");

export async function ask(title, body, { yes, no }) {
  patch(byId("question-title"), title);
  patch(byId("question-body"), body);
  patch(byId("question-yes"), yes);
  patch(byId("question-no"), no);
  return (await openModal(dialog)) === "yes";
}

for (const answer of ["yes", "no"]) {
  // A button may appear under the second half of the double click that asked.
  const choose = (event) => event.detail < 2 && dialog.close(answer);
  byId(`question-${answer}`).addEventListener("click", choose);
}
