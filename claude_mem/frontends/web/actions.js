// What can be done to a memory, and when.

import { CONFLICT, request, requestOn } from "./api.js";
import { openEditor } from "./dialogs/editor.js";
import { ask } from "./dialogs/question.js";
import { button, el } from "./dom.js";
import { quoted, report, retiredBy } from "./outcomes.js";
import { isBusy, perform } from "./perform.js";
import { current, items, mayWrite } from "./state.js";

const isLive = (item) => item.status === "live";
const isPending = (item) => item.status === "pending";
const isDisputed = (item) => item.disputed_with.length > 0;
const isInferred = ({ scope, source }) => scope !== "project" && "confidence" in source;

/** One that `writesTo` no other scope writes to the memory's own. */
const ACTIONS = {
  accept: { label: "Accept", applies: isPending, run: accept },
  reword: { label: "Edit and accept", applies: isPending, run: editAndAccept },
  settle: { label: "Keep this one…", applies: isDisputed, run: settle },
  confirm: {
    label: "Still holds",
    applies: (item) => isLive(item) && item.stale.length > 0,
    run: acting("confirm", "Confirmed for the code as it is now."),
  },
  edit: { label: "Edit", applies: (item) => !isPending(item), run: edit },
  pin: { label: (item) => (item.pinned ? "Unpin" : "Pin"), applies: isLive, run: togglePin },
  share: {
    label: "Share",
    applies: (item) => item.scope === "private" && (isLive(item) || isPending(item)),
    writesTo: "project",
    run: askingFirst("share", "Share", "Shared. It is in the project's files, to be committed."),
  },
  reject: {
    label: "Reject",
    applies: (item) => isPending(item) || (isLive(item) && isInferred(item)),
    run: acting("reject", "Rejected. It will not be inferred again."),
  },
  archive: {
    label: "Archive",
    applies: (item) => (isLive(item) && !item.pinned) || item.status === "expired",
    run: acting("archive", "Archived. You can restore it from the archived memories."),
  },
  restore: {
    label: "Restore",
    applies: (item) => !isLive(item) && !isPending(item),
    run: askingFirst("restore", "Restore", "Restored."),
  },
  useful: { label: "Useful", applies: isLive, writesTo: "global", run: rating(true) },
  useless: { label: "Not useful", applies: isLive, writesTo: "global", run: rating(false) },
  forget: { label: "Delete", applies: () => true, run: forget },
};

/** Buttons for those of the named actions that apply to it, and that this user may take. */
export function actionButtons(item, names = Object.keys(ACTIONS)) {
  return names.flatMap((name) => {
    const { label, applies, writesTo = item.scope, run } = ACTIONS[name];
    if (!applies(item) || !mayWrite(writesTo)) return [];
    const text = typeof label === "function" ? label(item) : label;
    // A button that is really disabled would lose the focus.
    const attributes = { "data-key": name, "aria-disabled": isBusy(item) && "true" };
    return button(text, () => isBusy(item) || run(item), attributes);
  });
}

/** The service refuses if the memory is no longer what was shown. */
const act = (item, action) =>
  requestOn(item, "POST", action, { query: { revision: item.revision } }).catch((error) => {
    if (error.status === CONFLICT) error.message = "Nothing was done: the memory has just changed.";
    throw error;
  });

function acting(action, done) {
  return (item) => perform(item, () => act(item, action).then(() => done));
}

/** It asks only if another memory would be superseded. */
function askingFirst(action, verb, done) {
  const job = async (item) => {
    const outcome = await requestOn(item, "GET", `${action}/preview`);
    const retired = await retiredBy(outcome);
    if (retired.length > 0 && !(await askToReplace(verb, item, retired))) return null;
    await act(item, action);
    return () => report(done, outcome);
  };
  return (item) => perform(item, () => job(item));
}

function askToReplace(verb, item, others) {
  const lead = `Claude would no longer be told ${others.length > 1 ? "these" : "this one"}:`;
  const body = [quoted([item]), el("p", { class: "lead" }, lead), quoted(others)];
  const title = `${verb} this in place of ${others.length > 1 ? "the others" : "another"}?`;
  return ask(title, body, { yes: verb, no: "Cancel", isRisky: false });
}

function settle(item) {
  return perform(item, async () => {
    const rivals = item.disputed_with.map((id) => current({ scope: item.scope, id }));
    if (!(await askToReplace("Keep", item, rivals.filter(Boolean)))) return null;
    await act(item, "settle");
    const wasUnmerged = item.scope === "project" && item.file && rivals[0]?.file === item.file;
    return wasUnmerged ? "Settled. The file's conflict markers are gone." : "Settled.";
  });
}

function rating(useful) {
  const done = `Noted. It will rank ${useful ? "higher" : "lower"} for you.`;
  const send = (item) => requestOn(item, "POST", "feedback", { query: { useful } });
  return (item) => perform(item, () => send(item).then(() => done));
}

function accept(item) {
  return perform(item, async () => {
    const wasLive = items.filter((other) => other.scope === item.scope && isLive(other));
    const { scope, supersedes } = await act(item, "accept");
    const retired = supersedes.filter((id) => wasLive.some((other) => other.id === id));
    return () => report("Accepted. It is live now.", { scope, retired, spared: [], similar: [] });
  });
}

function edit(item) {
  const confirms = ACTIONS.confirm.applies(item);
  const lead = confirms && `${item.stale.join(". ")}. Saving confirms it for the present code.`;
  const verb = confirms ? "Save and confirm" : "Save";
  openEditor({ title: "Edit memory", lead, verb, item, confirms });
}

function editAndAccept(item) {
  openEditor({ title: "Edit and accept", verb: "Save and accept", item, afterSave: accept });
}

function togglePin(item) {
  return perform(item, async () => {
    await requestOn(item, "PATCH", "", { body: { pinned: !item.pinned } });
    if (item.pinned) return "Unpinned.";
    const { standing } = await request("POST", "recall", { body: { query: "", dry_run: true } });
    return () => pinNotice(standing.filter((one) => one.pinned).length);
  });
}

function pinNotice(room) {
  const pins = new Set(items.filter((one) => one.pinned && isLive(one)).map((one) => one.content));
  return room < pins.size
    ? `Pinned, but only ${room} of the ${pins.size} pins fit in a prompt, so some are left out.`
    : "Pinned. It is offered whatever the prompt is, as far as there is room.";
}

function forget(item) {
  const askAndDelete = async (seen, warning) => {
    const body = [
      warning && el("p", { class: "warning" }, warning),
      quoted([seen]),
      el("p", { class: "lead" }, "This cannot be undone. Git's history is not rewritten."),
    ];
    const answers = { yes: "Delete", no: "Cancel" };
    if (!(await ask("Delete this memory for good?", body, answers))) return null;
    try {
      await requestOn(seen, "DELETE", "", { query: { revision: seen.revision } });
      return "Deleted.";
    } catch (error) {
      if (error.status !== CONFLICT) throw error;
      return askAndDelete(await requestOn(seen, "GET"), "Not deleted: it has changed to this.");
    }
  };
  return perform(item, () => askAndDelete(item));
}
