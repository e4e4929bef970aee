// Adds or edits a memory. Nothing that happens elsewhere touches the draft.

import { CONFLICT, NOT_FOUND, request, requestOn } from "../api.js";
import { byId } from "../dom.js";
import { memories } from "../format.js";
import { isComposing } from "../keyboard.js";
import { announce } from "../notices.js";
import { patch } from "../patch.js";
import { access, current, onRedraw } from "../state.js";
import { sync } from "../sync.js";
import { newerVersion, vanished } from "./conflict.js";
import { Draft } from "./draft.js";
import { openModal } from "./modal.js";
import { ask } from "./question.js";

const dialog = byId("editor");
const form = byId("editor-form");
const conflict = byId("conflict");

let task = null;
let draft = null;
let isSaving = false;

export function openNewMemory() {
  const scope = access.user === null ? "project" : "private";
  openEditor({ title: "Add memory", verb: "Add", start: { type: "fact", scope } });
}

/**
 * Edits `item` in place, then calls `afterSave`. Without an item it adds a memory, which begins
 * as `start` and also gets the `fixed` fields.
 */
export function openEditor(newTask) {
  begin(newTask);
  openModal(dialog);
}

function begin(newTask) {
  task = newTask;
  const start = task.item ?? task.start;
  draft = new Draft(start);
  form.elements.scope.disabled = Boolean(task.item || task.fixed?.supersedes);
  form.querySelector("[value=project]").disabled = !access.may_write;
  byId("editor-more").open = start.paths?.length > 0 || start.cites?.length > 0;
  patch(byId("editor-title"), task.title);
  patch(byId("editor-lead"), task.lead);
  patch(byId("editor-save"), task.verb);
  patch(byId("editor-error"));
  patch(byId("editor-note"));
  showConflict(null);
}

/** Runs one way of saving, which returns what to announce, or nothing if it was refused. */
async function attempt(save) {
  if (isSaving || !form.reportValidity()) return;
  const { item, afterSave } = task;
  isSaving = true;
  patch(byId("editor-error"));
  try {
    const done = await save();
    if (!done) return;
    dialog.close();
    if (afterSave && save !== add) afterSave(item);
    else sync().then(() => announce(done));
  } catch (error) {
    patch(byId("editor-error"), error.message);
  } finally {
    isSaving = false;
  }
}

async function add() {
  const outcome = await request("POST", "memories", { body: { ...draft.whole(), ...task.fixed } });
  if (outcome.action === "duplicate") return "That was known already.";
  const retired = outcome.retired.length;
  if (retired > 0) return `Added. It supersedes ${memories(retired)}, which you can restore.`;
  if (outcome.spared.length > 0) return `Added. ${outcome.reason}`;
  const similar = outcome.similar.length;
  return similar > 0 ? `Added. It may repeat or contradict ${memories(similar)}.` : "Added.";
}

async function saveOver({ revision }) {
  if (!draft.isChanged) return "Nothing was changed.";
  try {
    await requestOn(task.item, "PATCH", "", { body: { ...draft.changes(), revision } });
    return "Saved.";
  } catch (error) {
    if (error.status === CONFLICT) offerChoice(await requestOn(task.item, "GET"));
    else if (error.status === NOT_FOUND) showConflict(vanished({ addAsNew: () => attempt(add) }));
    else throw error;
    return null;
  }
}

function offerChoice(newer) {
  const keepMine = () => attempt(() => saveOver(newer));
  const takeNewer = () => {
    begin({ ...task, item: newer });
    form.elements.content.focus();
  };
  showConflict(newerVersion(task.item, newer, { keepMine, takeNewer }));
}

function showConflict(content) {
  patch(conflict, content);
  conflict.hidden = !content;
  byId("editor-save").classList.toggle("primary", !content);
  if (content) conflict.focus();
}

/** A move to the archive leaves the revision as it was, so the service would not refuse it. */
function warnOfNewStatus() {
  if (!dialog.open || !task.item) return;
  const status = current(task.item)?.status ?? task.item.status;
  const hasMoved = status !== task.item.status;
  patch(byId("editor-note"), hasMoved && `Since you began, this memory has become ${status}.`);
}

async function cancel(event) {
  event.preventDefault();
  const answers = { yes: "Discard", no: "Keep editing" };
  if (!draft.isChanged || (await ask("Discard your draft?", null, answers))) dialog.close();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(task.item ? () => saveOver(task.item) : add);
});
dialog.addEventListener("keydown", (event) => {
  if (isComposing(event)) return;
  // A browser lets a page refuse the dialog's own cancel event only once in a row.
  if (event.key === "Escape") cancel(event);
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
dialog.addEventListener("cancel", cancel);
byId("editor-cancel").addEventListener("click", cancel);
addEventListener("beforeunload", (event) => {
  if (dialog.open && draft.isChanged) event.preventDefault();
});
onRedraw(warnOfNewStatus);
