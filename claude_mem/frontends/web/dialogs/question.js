// Asks before something is lost or replaced.

import { byId } from "../dom.js";
import { patch } from "../patch.js";
import { openModal } from "./modal.js";

const dialog = byId("question");
let lastAnswer = Promise.resolve();

/** Questions take turns, or one click would answer two of them. */
export function ask(title, body, { yes, no, isRisky = true }) {
  lastAnswer = lastAnswer.then(async () => {
    patch(byId("question-title"), title);
    patch(byId("question-body"), body);
    patch(byId("question-yes"), yes);
    patch(byId("question-no"), no);
    byId("question-yes").className = isRisky ? "danger" : "primary";
    return (await openModal(dialog)) === "yes";
  });
  return lastAnswer;
}

for (const answer of ["yes", "no"]) {
  byId(`question-${answer}`).addEventListener("click", () => dialog.close(answer));
}
