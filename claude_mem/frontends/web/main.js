// Starts the page, and switches between its views.

import { forgetAccess, keepAccess, takeAccessFromAddress } from "./access.js";
import { ignoreDoubleClicks } from "./clicks.js";
import { openNewMemory } from "./dialogs/editor.js";
import { signIn } from "./dialogs/sign-in.js";
import { byId, el } from "./dom.js";
import { number } from "./format.js";
import { listenForShortcuts } from "./keyboard.js";
import { badge } from "./labels.js";
import { patch } from "./patch.js";
import { access, items, onRedraw, redraw } from "./state.js";
import { keepInSync, onNewRevision } from "./sync.js";
import * as attention from "./views/attention.js";
import * as episodes from "./views/episodes.js";
import * as inbox from "./views/inbox.js";
import * as memories from "./views/memories.js";
import * as topics from "./views/topics.js";
import * as trial from "./views/trial.js";
import * as use from "./views/use.js";

/**
 * Each has a `title` and `draw`. It may `refresh` what it asks for, `count` what waits, and have
 * a `search` of its own.
 */
const VIEWS = { memories, episodes, inbox, attention, topics, trial, use };

// In the history's state, so that Back and a reload both find it.
const shownName = () => history.state?.view ?? "memories";

function show(name) {
  if (name === shownName()) return;
  history.pushState({ view: name }, "");
  enterView();
  scrollTo(0, 0);
}

function enterView() {
  if (items) VIEWS[shownName()].refresh?.();
  redraw();
}

function showSearch() {
  if (!VIEWS[shownName()].search) show("memories");
  const { field } = VIEWS[shownName()].search;
  field.focus();
  field.select();
}

function tab([name, view]) {
  const count = items && view.count?.();
  return el(
    "button",
    { "data-key": name, "aria-current": name === shownName() && "page", onclick: () => show(name) },
    view.title,
    count > 0 && [" ", el("span", { class: "count" }, number(count))],
  );
}

const whoIsSignedIn = () => [
  el("bdi", {}, access.user ?? "Owner"),
  !access.may_write && badge("read-only"),
];

function draw() {
  const view = VIEWS[shownName()];
  document.title = [view.title, access.project, "claude_mem"].filter(Boolean).join(" · ");
  patch(byId("project"), items && (access.project ?? "No project"));
  patch(byId("user"), items && whoIsSignedIn());
  byId("add").disabled = items === null;
  patch(byId("tabs"), Object.entries(VIEWS).map(tab));
  for (const name of Object.keys(VIEWS)) byId(name).hidden = name !== shownName() || !items;
  byId("loading").hidden = items !== null;
  if (items) view.draw();
}

const first = takeAccessFromAddress();
if (first) keepAccess(first.token, first.project);
// Pasting another project's address changes only the fragment, which loads nothing by itself.
addEventListener("hashchange", () => {
  const given = takeAccessFromAddress();
  if (given) signIn(given);
});
addEventListener("popstate", enterView);
byId("add").addEventListener("click", openNewMemory);
byId("sign-out").addEventListener("click", () => {
  forgetAccess();
  location.reload();
});
ignoreDoubleClicks();
listenForShortcuts(showSearch);
onRedraw(draw);
onNewRevision(() => {
  VIEWS[shownName()].refresh?.();
  if (shownName() !== "attention") attention.refreshCount();
});
draw();
keepInSync();
