// The requests that save a draft. Each gives what is `done`, and the memory `saved` or `known`.

import { request, requestOn } from "../api.js";
import { el } from "../dom.js";
import { quoted, report } from "../outcomes.js";
import { ask } from "./question.js";

const KNOWN = "That was known already.";

export async function add({ fixed }, draft) {
  const fields = draft.whole();
  const outcome = await request("POST", "memories", { body: { ...fields, ...fixed } });
  if (outcome.action === "duplicate") return { known: outcome, done: KNOWN };
  if (fixed?.supersedes) {
    // It has inherited these from what it supersedes, but the form says what they are to be.
    const { cues, paths, pinned } = fields;
    await requestOn(outcome, "PATCH", "", { body: { cues, paths, pinned } });
  }
  return { saved: outcome, done: () => report("Added.", outcome) };
}

/** Saying a memory again does not change its type, so the user is asked. */
export async function offerType(known, type) {
  if (known.type === type) return KNOWN;
  const body = [quoted([known]), el("p", { class: "lead" }, `You chose the type ${type}.`)];
  const answers = { yes: `Make it a ${type}`, no: `Keep it a ${known.type}`, isRisky: false };
  if (!(await ask(`This is known already, as a ${known.type}`, body, answers))) return KNOWN;
  await requestOn(known, "PATCH", "", { body: { type } });
  return `It is a ${type} now.`;
}

/** `revision` is that of the version to be replaced. A `snag` keeps the editor open. */
export async function saveOver({ item, confirms }, draft, revision) {
  if (!draft.isChanged && !confirms) return { saved: item, done: "Nothing was changed." };
  const saved = await requestOn(item, "PATCH", "", { body: { ...draft.changes(), revision } });
  if (!confirms) return { saved, done: "Saved." };
  const done = "Saved, and confirmed for the code as it is now.";
  if (saved.stale.length === 0) return { saved, done };
  return requestOn(saved, "POST", "confirm", { query: { revision: saved.revision } }).then(
    (confirmed) => ({ saved: confirmed, done }),
    () => {
      const snag = `Saved, but still stale: ${saved.stale[0]}. Change or remove that citation.`;
      return { saved, done: snag, snag };
    },
  );
}
