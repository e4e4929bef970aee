// One episode whole: turn by turn, or a commit's message.

import { LatestAnswer, whenAnswered } from "../answers.js";
import { NOT_FOUND, request } from "../api.js";
import { button, byId, el } from "../dom.js";
import { forgetConversation, forgetEpisode, makeEntry, pathOf } from "../episode-actions.js";
import { moment, shortHash } from "../format.js";
import { episodeLabels, speakerOf } from "../labels.js";
import { patch } from "../patch.js";
import { code, command, facts, lines, section } from "../pieces.js";
import { onRedraw } from "../state.js";
import { onNewRevision } from "../sync.js";
import { words } from "../words.js";
import { openModal } from "./modal.js";

const dialog = byId("episode");
const episode = new LatestAnswer();
let shown = null;

/** It opens at the `turn` that a search found, and the search's `terms` are marked. */
export async function openEpisode(id, { turn, terms = [] } = {}) {
  shown = { id, turn, terms };
  episode.clear();
  if (!dialog.open) openModal(dialog);
  draw();
  await refresh();
  dialog.scrollTo(0, 0);
  dialog.querySelector(".turns [aria-current]")?.scrollIntoView({ block: "nearest" });
}

export const episodeLink = (id, label) =>
  button(label, () => openEpisode(id), { class: "link", "data-key": id });

/** The id of the episode that an entry was made of. A file may hold anything there. */
export const episodeOf = ({ source: { episode: id } }) =>
  typeof id === "string" && /^[\w-]+$/.test(id) ? id : null;

async function refresh() {
  if (dialog.open) await episode.ask((signal) => request("GET", pathOf(shown.id), { signal }));
}

function draw() {
  if (!dialog.open) return;
  const gone = el("p", { class: "lead" }, "This episode is no longer kept, or is someone else's.");
  const isGone = episode.error?.status === NOT_FOUND;
  patch(byId("episode-body"), isGone ? gone : whenAnswered(episode, whole));
}

function whole(one) {
  const revert = one.reverted_by && episodeLink(one.reverted_by, shortHash(one.reverted_by));
  return [
    words(one.title),
    episodeLabels(one, moment(one.at)),
    el(
      "div",
      { class: "actions" },
      button("Make an entry", () => makeEntry(one)),
      button("Forget episode", () => forgetEpisode(one), { "data-key": "forget" }),
      one.session &&
        button("Forget conversation", () => forgetConversation(one), { class: "risky" }),
    ),
    one.resume && section("Resume in Claude Code", null, command(one.resume)),
    one.kind === "commit"
      ? one.text !== one.title && section("Message", null, words(one.text, shown.terms))
      : section("Turns", null, el("ol", { class: "turns" }, one.turns.map(turn))),
    section(
      "Details",
      null,
      facts([
        ["Reverted by", revert],
        ["Files", lines(one.paths, code)],
        ["Commit", one.commit && code(one.commit)],
        ["Conversation", one.session && code(one.session)],
        ["Id", code(one.id)],
      ]),
    ),
  ];
}

/** A run of turns by one speaker is headed once, with the time if that has moved on. */
function turn(one, at, all) {
  const before = all[at - 1];
  const isNewSpeaker = before?.role !== one.role || before.name !== one.name;
  const time = (!before || moment(before.at) !== moment(one.at)) && moment(one.at);
  return el(
    "li",
    { "data-key": one.id, "data-role": one.role, "aria-current": one.id === shown.turn && "true" },
    isNewSpeaker && el("p", { class: "labels" }, el("b", {}, el("bdi", {}, speakerOf(one))), time),
    words(one.text, shown.terms),
  );
}

byId("episode-close").addEventListener("click", () => dialog.close());
onNewRevision(refresh);
onRedraw(draw);
