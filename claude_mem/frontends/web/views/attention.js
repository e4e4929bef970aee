// Disputes, stale memories, and whatever else `cmem check` finds.

import { actionButtons } from "../actions.js";
import { Report, whenAnswered } from "../answers.js";
import { card } from "../card.js";
import { compared } from "../dialogs/draft.js";
import { openEditor } from "../dialogs/editor.js";
import { button, byId, el } from "../dom.js";
import { moment } from "../format.js";
import { badge } from "../labels.js";
import { quoted } from "../outcomes.js";
import { patch } from "../patch.js";
import { Pager, cardList, command, emptyState, facts, section } from "../pieces.js";
import { access, items, mayWrite, nameOf } from "../state.js";
import { words } from "../words.js";

export const title = "Attention";

const SHOWN_ON_A_CARD = ["Content", "Type", "Pinned", "Tags"];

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
      "These disagree about one memory. Claude is told every side until you settle it.",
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
      findings().some(isFixable) && "Words in capitals in a command are for you to fill in.",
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
  const filesOf = (all) => new Set(all.map((item) => `${item.id}.json`));
  // A file with git's conflict markers is both broken and a dispute.
  const shown = { stale: filesOf(stale()), broken: filesOf(disputes().flat()) };
  const isShownAbove = ({ kind, file }) =>
    kind === "dispute" || shown[kind]?.has(file.split(/[\\/]/).at(-1));
  return (problems.value ?? []).filter((problem) => !isShownAbove(problem));
}

function dispute(sides) {
  const side = (item) =>
    card(item, {
      buttons: actionButtons(item, ["settle"]),
      note: [
        differences(item, sides),
        item.created_at && el("p", { class: "note" }, moment(item.created_at)),
      ],
    });
  return el(
    "div",
    { class: "dispute", "data-key": nameOf(sides[0]) },
    cardList(sides.map(side), "decisions"),
    mayWrite(sides[0].scope) &&
      button("Write what holds instead…", () => replace(sides), { class: "quiet" }),
  );
}

/** Sides may have the same words, and differ only in fields that a card does not show. */
function differences(item, sides) {
  const rows = sides.flatMap((other) => compared(other, item)).filter((row) => row.isChanged);
  const unseen = rows.filter(({ label }) => !SHOWN_ON_A_CARD.includes(label));
  const byLabel = new Map(unseen.map(({ label, text }) => [label, words(text || "none")]));
  return byLabel.size > 0 && facts([...byLabel]);
}

/** The draft begins with what the sides agree on. */
function replace(sides) {
  const [first] = sides;
  const agreed = (name) => first[name].filter((one) => sides.every((s) => s[name].includes(one)));
  const lists = Object.fromEntries(["cues", "tags", "paths"].map((name) => [name, agreed(name)]));
  const pinned = sides.every((side) => side.pinned);
  openEditor({
    title: "Settle the dispute",
    lead: ["What you write supersedes these:", quoted(sides)],
    verb: "Settle",
    start: { type: first.type, scope: first.scope, pinned, ...lists },
    fixed: { supersedes: sides.map((side) => side.id) },
  });
}

const staleCard = (item) =>
  card(item, {
    buttons: actionButtons(item, ["confirm", "edit", "archive"]),
    note: item.stale.map((fault) => el("p", { class: "warning" }, fault)),
  });

/** A command is of use only on the service's machine. */
const isFixable = ({ fix }) => fix && access.user === null;

function finding({ file, line, message, kind, fix }) {
  // The way to the store is the same for them all.
  const place = file.replace(/^.*[\\/](?=\.claude-mem[\\/])/, "") + (line ? `:${line}` : "");
  return el(
    "li",
    { class: "card", "data-key": `${kind} ${file} ${line}`, tabindex: -1 },
    el("p", { class: "labels" }, badge(kind, "doubtful"), el("code", { title: file }, place)),
    el("p", { class: "words" }, message),
    isFixable({ fix }) && command(fix),
  );
}
