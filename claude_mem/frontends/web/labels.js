// The line under a memory or an episode that says what kind it is.

import { el } from "./dom.js";
import { shortHash } from "./format.js";
import { marked } from "./words.js";

export const TYPES = ["constraint", "preference", "decision", "fact", "task"];
export const SCOPES = ["project", "private", "global"];
export const STATUSES = ["live", "pending", "superseded", "archived", "expired"];

const TAGS_SHOWN = 8;

export const typeLabel = (type) => el("span", { class: "type", "data-type": type }, type);

export const badge = (text, tone = "plain") => el("span", { class: `badge ${tone}` }, text);

export function labels(item, { terms = [], tagsShown = TAGS_SHOWN } = {}) {
  const tags = item.tags.slice(0, tagsShown);
  return el(
    "p",
    { class: "labels" },
    typeLabel(item.type),
    el("span", {}, item.scope),
    item.status !== "live" && badge(item.status),
    item.pinned && badge("pinned", "good"),
    item.guard ? badge("guarded", "good") : null,
    item.disputed_with.length > 0 && badge("disputed", "doubtful"),
    item.correction && badge("corrected", "doubtful"),
    item.stale.length > 0 && badge("stale", "doubtful"),
    tags.map((tag) => el("bdi", { class: "tag" }, marked(`#${tag}`, terms))),
    item.tags.length > tags.length && el("span", {}, `+${item.tags.length - tags.length}`),
  );
}

export const correction = (item) =>
  item.correction &&
  el("p", { class: "warning" }, "You have since said: ", el("bdi", {}, item.correction.content));

export const episodeLabels = ({ kind, commit, branch, reverted_by }, more) =>
  el(
    "p",
    { class: "labels" },
    el("span", { class: "kind", "data-kind": kind }, kind),
    commit && el("code", {}, shortHash(commit)),
    reverted_by && badge("reverted", "doubtful"),
    branch && el("bdi", { class: "tag" }, `on ${branch}`),
    more && el("span", {}, more),
  );

export const speakerOf = ({ name, role }) => name || (role === "user" ? "User" : "Claude");
