// All that is known of one memory: its fields, its history and its source.

import { actionButtons } from "../actions.js";
import { LatestAnswer, whenAnswered } from "../answers.js";
import { NOT_FOUND, requestOn } from "../api.js";
import { button, byId, el } from "../dom.js";
import { moment } from "../format.js";
import { checksOf } from "../guards.js";
import { badge, correction, labels } from "../labels.js";
import { patch } from "../patch.js";
import { code, facts, lines, section } from "../pieces.js";
import { current, nameOf, onRedraw } from "../state.js";
import { onNewRevision } from "../sync.js";
import { words } from "../words.js";
import { placeOf } from "./draft.js";
import { episodeLink, episodeOf } from "./episode.js";
import { openModal } from "./modal.js";

const NO_SOURCE = "It came from no conversation of yours.";

const dialog = byId("details");
const chain = new LatestAnswer();
const sightings = new LatestAnswer();
let shown = null;

export function openDetails(item) {
  shown = item;
  chain.clear();
  sightings.clear();
  if (!dialog.open) openModal(dialog);
  refresh();
  draw();
  dialog.scrollTo(0, 0);
}

function refresh() {
  if (!dialog.open || !current(shown)) return;
  chain.ask((signal) => requestOn(shown, "GET", "history", { signal }));
  sightings.ask((signal) => requestOn(shown, "GET", "sources", { signal }));
}

function draw() {
  if (!dialog.open) return;
  const item = current(shown);
  // The service may know that it is gone before the page's list does.
  if (!item || chain.error?.status === NOT_FOUND) {
    patch(byId("details-body"), el("p", {}, "This memory is gone."));
    // Closing it would take the focus from a draft that is open above it.
    if (!item && !byId("editor").open) dialog.close();
    return;
  }
  patch(
    byId("details-body"),
    words(item.content),
    labels(item, { tagsShown: Infinity }),
    correction(item),
    item.stale.map((fault) => el("p", { class: "warning" }, fault)),
    el("div", { class: "actions" }, actionButtons(item)),
    fieldsOf(item),
    section("History", null, whenAnswered(chain, history)),
    section("Source", null, whenAnswered(sightings, source)),
  );
}

const asJson = (data) =>
  Object.keys(data).length > 0 && el("pre", {}, JSON.stringify(data, null, 2));

function fieldsOf(item) {
  const linkTo = (id) => {
    const other = current({ scope: item.scope, id });
    return other ? link(other) : code(id);
  };
  return facts([
    ["Cues", item.cues.map((cue) => words(cue))],
    ["Paths", lines(item.paths, code)],
    ["Guard", lines(checksOf(item.guard), code)],
    ["Cites", lines(item.cites.map(placeOf), code)],
    ["Disputed by", lines(item.disputed_with, linkTo)],
    ["Related", lines(item.related, linkTo)],
    ["Made from", episodeOf(item) && episodeLink(episodeOf(item), "An episode")],
    ["Importance", String(item.importance)],
    ["Created", item.created_at ? moment(item.created_at) : "Undated"],
    ["Expires", item.expires_at && moment(item.expires_at)],
    ["Id", code(item.id)],
    ["File", item.file && code(item.file)],
    ["Metadata", asJson(item.metadata)],
    ["Other fields", asJson(item.extra)],
  ]);
}

const link = (item) =>
  button(item.content, () => openDetails(item), { class: "link", "data-key": nameOf(item) });

function history(revisions) {
  const step = (revision) => {
    const isShown = nameOf(revision) === nameOf(shown);
    return el(
      "li",
      { "data-key": nameOf(revision), "aria-current": isShown && "true" },
      isShown ? words(revision.content) : link(revision),
      el("p", { class: "labels" }, badge(revision.status), authorship(revision)),
    );
  };
  return el("ol", { class: "steps" }, revisions.toReversed().map(step));
}

function authorship({ scope, created_at, author, committed_at, edited_by, edited_at }) {
  const by = (verb, name, time) =>
    el("span", {}, `${verb} by `, el("bdi", {}, name), `, ${moment(time)}`);
  if (author) {
    return [by("Committed", author, committed_at), edited_by && by("Edited", edited_by, edited_at)];
  }
  const when = created_at ? moment(created_at) : "Undated";
  return el("span", {}, scope === "project" ? `${when}, not committed` : when);
}

function source(all) {
  const sighting = ({ at, quote, session, source: given }) =>
    el(
      "li",
      {},
      quote ? el("blockquote", {}, words(quote)) : asJson(given),
      el("p", { class: "labels" }, moment(at), session && el("bdi", {}, `conversation ${session}`)),
    );
  if (all.length > 0) return el("ol", { class: "sightings" }, all.map(sighting));
  const item = current(shown);
  const lead = episodeOf(item) ? "It was made from an episode." : NO_SOURCE;
  return [el("p", { class: "lead" }, lead), asJson(item.source)];
}

byId("details-close").addEventListener("click", () => dialog.close());
onNewRevision(refresh);
onRedraw(draw);
