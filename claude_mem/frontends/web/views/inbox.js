// The inferred memories that wait for a person's word.

import { actionButtons } from "../actions.js";
import { card, memoryLink } from "../card.js";
import { episodeLink, episodeOf } from "../dialogs/episode.js";
import { byId, el } from "../dom.js";
import { moment } from "../format.js";
import { patch } from "../patch.js";
import { Pager, cardList, emptyState, heading } from "../pieces.js";
import { current, items } from "../state.js";

export const title = "Inbox";

const LEAD =
  "Suggested by your conversations, and not live until you accept them. Only a private one that " +
  "Claude extracted, and was sure of, goes live by itself after an hour.";

const pager = new Pager();
const pending = () => items.filter((item) => item.status === "pending");

export const count = () => pending().length;

export function draw() {
  const list = pager.show(pending(), (page) => cardList(page.map(pendingCard), "decisions"));
  const empty = emptyState("The inbox is empty", "What is inferred from conversations waits here.");
  patch(byId("inbox"), count() > 0 ? [heading(title, LEAD), list] : empty);
}

function pendingCard(item) {
  const corrected = correctedBy(item);
  const replaced = item.supersedes.map((id) => current({ scope: item.scope, id })).filter(Boolean);
  const episode = episodeOf(item);
  const notes = [
    corrected && [`Corrects a ${corrected.scope} memory: `, memoryLink(corrected)],
    ...replaced.map((old) => old !== corrected && ["Would replace: ", memoryLink(old)]),
    episode && ["From ", episodeLink(episode, "an episode"), " that keeps being recalled"],
    item.created_at && `${episode ? "Suggested" : "Said"} ${moment(item.created_at)}`,
  ];
  return card(item, {
    buttons: actionButtons(item, ["accept", "reword", "share", "reject"]),
    note: notes.filter(Boolean).map((note) => el("p", { class: "note" }, note)),
  });
}

/** Its source names the entry as SCOPE/ID. */
function correctedBy({ source: { corrects } }) {
  const [scope, id] = typeof corrects === "string" ? corrects.split("/") : [];
  return id ? current({ scope, id }) : null;
}
