// Disputes, stale memories, and whatever else `cmem check` finds.

import { actionButtons } from "../actions.js";
import { Report, whenAnswered } from "../answers.js";
import { card } from "../card.js";
import { openEditor } from "../dialogs/editor.js";
import { button, byId, el } from "../dom.js";
import { moment } from "../format.js";
import { badge } from "../labels.js";
import { patch } from "../patch.js";
import { Pager, cardList, command, emptyState, section } from "../pieces.js";
import { items, nameOf } from "../state.js";

export const title = "Attention";

const problems = new Report("problems");
const pagers = { disputes: new Pager(), stale: new Pager(), findings: new Pager() };

export const refresh = () => problems.refresh();
export const refreshCount = () => problems.refreshAtLeisure();

export const count = () => disputes().length + stale().length + findings().length;

export function draw() {
  const allIsWell = () =>
    count() === 0 &&
    emptyState("Nothing needs attention", "No disputes, stale citations or broken files.");
  patch(
    byId("attention"),
    group(
      "Disputes",
      "These replaced the same memory, and all are recalled until one replaces them.",
      disputes(),
      pagers.disputes,
      (page) => page.map(dispute),
    ),
    group(
      "Stale",
      "The code that these cite has changed.",
      stale(),
      pagers.stale,
      (page) => cardList(page.map(staleCard), "decisions"),
    ),
    group(
      "Other findings",
      findings().some(({ fix }) => fix) && "Words in capitals in a command are for you to fill in.",
      findings(),
      pagers.findings,
      (page) => cardList(page.map(finding), "decisions"),
    ),
    whenAnswered(problems, allIsWell),
  );
}

const group = (name, lead, all, pager, drawPage) =>
  all.length > 0 && section(name, lead, pager.show(all, drawPage));

/** Each is a list of its sides. */
function disputes() {
  const firstSide = ({ scope, id, disputed_with }) =>
    nameOf({ scope, id: [id, ...disputed_with].sort()[0] });
  const disputed = items.filter((item) => item.disputed_with.length > 0);
  return [...Map.groupBy(disputed, firstSide).values()];
}

const stale = () => items.filter((item) => item.status === "live" && item.stale.length > 0);

/** Without those that have a place of their own above. */
function findings() {
  const staleFiles = new Set(stale().map((item) => `${item.id}.json`));
  const isShownAbove = ({ kind, file }) =>
    kind === "dispute" || (kind === "stale" && staleFiles.has(file.split(/[\\/]/).at(-1)));
  return (problems.value ?? []).filter((problem) => !isShownAbove(problem));
}

function dispute(sides) {
  const side = (item) =>
    card(item, {
      buttons: button("Keep this one…", () => settle(sides, item)),
      note: item.created_at && el("p", { class: "note" }, moment(item.created_at)),
    });
  const { type, scope } = sides[0];
  return el(
    "div",
    { class: "dispute", "data-key": nameOf(sides[0]) },
    cardList(sides.map(side), "decisions"),
    button("Write what holds instead…", () => settle(sides, { type, scope }), { class: "quiet" }),
  );
}

function settle(sides, start) {
  const { related, metadata } = start;
  const fixed = { supersedes: sides.map((side) => side.id), related, metadata };
  openEditor({ title: "Settle the dispute", verb: "Settle", start, fixed });
}

const staleCard = (item) =>
  card(item, {
    buttons: actionButtons(item, ["confirm", "edit", "archive"]),
    note: item.stale.map((fault) => el("p", { class: "warning" }, fault)),
  });

function finding({ file, line, message, kind, fix }) {
  // The way to the store is the same for them all.
  const place = file.replace(/^.*[\\/](?=\.claude-mem[\\/])/, "") + (line ? `:${line}` : "");
  return el(
    "li",
    { class: "card", "data-key": `${kind} ${file} ${line}`, tabindex: -1 },
    el("p", { class: "labels" }, badge(kind, "doubtful"), el("code", { title: file }, place)),
    el("p", { class: "words" }, message),
    fix && command(fix),
  );
}
