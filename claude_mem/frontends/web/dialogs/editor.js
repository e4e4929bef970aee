// Adds or edits a memory. Nothing that happens elsewhere touches the draft.

import { CONFLICT, NOT_FOUND, requestOn } from "../api.js";
import { holdClicks } from "../clicks.js";
import { byId } from "../dom.js";
import { isComposing } from "../keyboard.js";
import { announce, complain } from "../notices.js";
import { patch } from "../patch.js";
import { perform } from "../perform.js";
import { access, current, mayWrite, onRedraw } from "../state.js";
import { sync } from "../sync.js";
import { newerVersion, vanished } from "./conflict.js";
import { Draft } from "./draft.js";
import { tryGuard } from "./guard-trial.js";
import { openModal } from "./modal.js";
import { ask } from "./question.js";
import { add, offerType, saveOver } from "./saving.js";

const TYPED_SINCE = "Saved. What you have typed since is not saved yet.";

const dialog = byId("editor");
const form = byId("editor-form");
const conflict = byId("conflict");

let task = null;
let draft = null;
/** The draft whose save is under way. The editor may have been opened on another by its end. */
let saving = null;

export function openNewMemory() {
  const scopes = access.user === null ? ["project", "global"] : ["private", "global"];
  const start = { type: "fact", scope: scopes.find(mayWrite) };
  openEditor({ title: "Add memory", verb: "Add", start });
}

/**
 * Edits `item` in place, which `confirms` it if it is stale, then calls `afterSave`. Without an
 * item it adds a memory, which begins as `start` and also gets the `fixed` fields.
 */
export function openEditor(newTask) {
  begin(newTask);
  openModal(dialog);
  dialog.scrollTo(0, 0);
}

function begin(newTask) {
  task = newTask;
  const start = task.item ?? task.start;
  draft = new Draft(start);
  for (const option of form.elements.scope.options) option.disabled = !mayWrite(option.value);
  byId("editor-cites").hidden = access.user !== null && !(start.cites?.length > 0);
  byId("editor-more").open = Boolean(start.paths?.length || start.cites?.length || start.guard);
  tryGuard();
  patch(byId("editor-note"));
  showStatus();
  showConflict(null);
  drawTask();
}

function drawTask() {
  const isSaving = saving === draft;
  form.elements.scope.disabled = Boolean(task.item || task.fixed?.supersedes || isSaving);
  byId("editor-save").ariaDisabled = isSaving ? "true" : null;
  patch(byId("editor-title"), task.title);
  patch(byId("editor-lead"), task.lead);
  patch(byId("editor-save"), isSaving ? "Saving…" : task.verb);
}

function showStatus({ error, progress } = {}) {
  patch(byId("editor-error"), error);
  patch(byId("editor-progress"), progress);
}

/** Saves over `version`, or with none adds a memory. */
async function save(version) {
  if (saving === draft || !form.reportValidity()) return;
  const [own, { item, afterSave }, sent] = [draft, task, draft.asTyped()];
  const isShown = () => dialog.open && draft === own;
  saving = own;
  showStatus();
  drawTask();
  try {
    const result = await (version ? saveOver(task, own, version.revision) : add(task, own));
    if (isShown() && (result.snag || own.isChangedFrom(sent))) {
      const saved = result.saved && (await requestOn(result.saved, "GET"));
      if (isShown()) carryOn(saved, sent, result);
      return;
    }
    if (isShown()) dialog.close();
    holdClicks();
    if (afterSave && version) afterSave(result.saved);
    else if (result.known) perform(result.known, () => offerType(result.known, sent.type));
    else sync().then(() => announce(result.done));
  } catch (error) {
    if (!isShown()) complain(`Not saved: ${error.message}`);
    else await showRefusal(error, version && item, isShown);
  } finally {
    if (saving === own) saving = null;
    drawTask();
  }
}

/** From here on, the draft is an edit of what has been saved. */
function carryOn(saved, sent, { snag, done }) {
  if (saved) {
    const edit = task.item ? task : { title: "Edit memory", verb: "Save" };
    task = { ...edit, item: saved };
    draft.markSaved(sent);
  }
  showConflict(null);
  showStatus(snag ? { error: snag } : { progress: saved ? TYPED_SINCE : done });
  if (snag) {
    byId("editor-more").open = true;
    form.elements.cites.focus();
  }
  sync();
}

async function showRefusal(error, item, isShown) {
  const newer = error.status === CONFLICT && (await requestOn(item, "GET").catch(() => null));
  if (!isShown()) return;
  if (newer) offerChoice(newer);
  else if (item && error.status === NOT_FOUND) showConflict(vanished({ addAsNew: () => save() }));
  else showStatus({ error: error.message });
}

function offerChoice(newer) {
  const takeNewer = () => {
    begin({ ...task, item: newer });
    form.elements.content.focus();
  };
  showConflict(newerVersion(task.item, newer, { keepMine: () => save(newer), takeNewer }));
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
  const lead = saving === draft && "The save that is under way cannot be called back.";
  if (!draft.isChanged || (await ask("Discard your draft?", lead, answers))) dialog.close();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  save(task.item);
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
