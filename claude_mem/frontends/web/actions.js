// What can be done to a memory, and when.

import { requestOn } from "./api.js";
import { openEditor } from "./dialogs/editor.js";
import { ask } from "./dialogs/question.js";
import { button, el } from "./dom.js";
import { announce, complain } from "./notices.js";
import { nameOf } from "./state.js";
import { sync } from "./sync.js";
import { words } from "./words.js";

const isLive = (item) => item.status === "live";
const isPending = (item) => item.status === "pending";

const ACTIONS = {
  accept: { label: "Accept", applies: isPending, run: accept },
  reword: { label: "Edit and accept", applies: isPending, run: editAndAccept },
  confirm: {
    label: "Still holds",
    applies: (item) => isLive(item) && item.stale.length > 0,
    run: posting("confirm", "Confirmed for the code as it is now."),
  },
  edit: { label: "Edit", applies: (item) => !isPending(item), run: edit },
  pin: { label: (item) => (item.pinned ? "Unpin" : "Pin"), applies: isLive, run: togglePin },
  share: {
    label: "Share",
    applies: (item) => item.scope === "private" && (isLive(item) || isPending(item)),
    run: posting("share", "Shared. It is in the project's files now, for you to commit."),
  },
  reject: {
    label: "Reject",
    applies: isPending,
    run: posting("reject", "Rejected. It will not be inferred again."),
  },
  archive: {
    label: "Archive",
    applies: (item) => (isLive(item) && !item.pinned) || item.status === "expired",
    run: posting("archive", "Archived. You can restore it from the archived memories."),
  },
  restore: {
    label: "Restore",
    applies: (item) => !isLive(item) && !isPending(item),
    run: posting("restore", "Restored."),
  },
  useful: {
    label: "Useful",
    applies: isLive,
    run: posting("feedback", "Noted. It will rank higher for you.", { useful: true }),
  },
  useless: {
    label: "Not useful",
    applies: isLive,
    run: posting("feedback", "Noted. It will rank lower for you.", { useful: false }),
  },
  forget: { label: "Delete", applies: () => true, run: forget },
};

/** Buttons for those of the named actions that apply to it. */
export function actionButtons(item, names = Object.keys(ACTIONS)) {
  return names
    .filter((name) => ACTIONS[name].applies(item))
    .map((name) => {
      const { label, run } = ACTIONS[name];
      const text = typeof label === "function" ? label(item) : label;
      return button(text, () => run(item), { "data-key": name });
    });
}

const busy = new Set();

/** A double click acts once. Disabling the button for that would take the focus from it. */
async function perform(item, send, done) {
  const name = nameOf(item);
  if (busy.has(name)) return;
  busy.add(name);
  const failure = await send().then(
    () => null,
    (error) => error,
  );
  await sync();
  busy.delete(name);
  if (failure) complain(failure.message);
  else announce(done);
}

function posting(action, done, query) {
  return (item) => perform(item, () => requestOn(item, "POST", action, { query }), done);
}

function accept(item) {
  return posting("accept", "Accepted. It is live now.")(item);
}

function edit(item) {
  openEditor({ title: "Edit memory", verb: "Save", item });
}

function editAndAccept(item) {
  openEditor({ title: "Edit and accept", verb: "Save and accept", item, afterSave: accept });
}

function togglePin(item) {
  const send = () => requestOn(item, "PATCH", "", { body: { pinned: !item.pinned } });
  return perform(item, send, item.pinned ? "Unpinned." : "Pinned. It goes with every prompt.");
}

async function forget(item) {
  const body = [
    el("blockquote", {}, words(item.content)),
    el("p", { class: "lead" }, "This cannot be undone. Git's history is not rewritten."),
  ];
  if (await ask("Delete this memory for good?", body, { yes: "Delete", no: "Cancel" })) {
    await perform(item, () => requestOn(item, "DELETE"), "Deleted.");
  }
}
