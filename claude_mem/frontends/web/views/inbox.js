// The inferred memories that wait for a person's word.

import { actionButtons } from "../actions.js";
import { card, cardList } from "../card.js";
import { byId, el } from "../dom.js";
import { moment } from "../format.js";
import { patch } from "../patch.js";
import { Pager, emptyState, heading } from "../pieces.js";
import { current, items } from "../state.js";

export const title = "Inbox";

const LEAD =
  "Inferred from your conversations, and not recalled while they wait here. " +
  "A private one that was clearly said goes live by itself after an hour.";

const pager = new Pager();
const pending = () => items.filter((item) => item.status === "pending");

export const count = () => pending().length;

export function draw() {
  const list = pager.show(pending(), (page) => cardList(page.map(pendingCard), "decisions"));
  const empty = emptyState("The inbox is empty", "What is inferred from conversations waits here.");
  patch(byId("inbox"), count() > 0 ? [heading(title, LEAD), list] : empty);
}

function pendingCard(item) {
  const replaced = item.supersedes.map((id) => current({ scope: item.scope, id })).filter(Boolean);
  const notes = [
    ...replaced.map((old) => `Would replace: ${old.content}`),
    item.created_at && `Said ${moment(item.created_at)}`,
  ];
  return card(item, {
    buttons: actionButtons(item, ["accept", "reword", "share", "reject"]),
    note: notes.filter(Boolean).map((note) => el("p", { class: "note" }, note)),
  });
}
