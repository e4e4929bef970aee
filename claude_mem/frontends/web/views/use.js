// How much is kept, and how it has been used.

import { Report, whenAnswered } from "../answers.js";
import { request, requestOn } from "../api.js";
import { memoryLink } from "../card.js";
import { episodeLink } from "../dialogs/episode.js";
import { button, byId, el } from "../dom.js";
import { pathOf } from "../episode-actions.js";
import { counted, moment, number } from "../format.js";
import { badge, typeLabel } from "../labels.js";
import { patch } from "../patch.js";
import { perform } from "../perform.js";
import { radio } from "../pieces.js";
import { current, nameOf, redraw } from "../state.js";
import { chart, lastDays } from "./chart.js";

export const title = "Use";

const MEASURES = {
  Prompts: [
    { label: "Found a relevant memory", tone: "strong", of: (day) => day.answered },
    { label: "Found none", tone: "weak", of: (day) => day.recalls - day.answered },
  ],
  Tokens: [
    { label: "Injected", tone: "strong", of: (day) => day.tokens },
    { label: "Spent on Claude, by all projects", tone: "weak", of: (day) => day.spent },
  ],
};
const SPANS = { "30 days": 30, "90 days": 90, Year: 365 };
const MORE_LISTED = 50;

const UNNAMED = {
  prompt: "A prompt",
  briefing: "A briefing",
  file: "A file",
  error: "A failed command",
};

const stats = new Report("stats");
const log = new Report("log");
const chosen = { Measure: "Prompts", Span: "30 days" };
/** The log holds only ids, so an episode's title is asked for when its row is opened. */
const titles = new Map();

export function refresh() {
  stats.refresh();
  log.refresh();
  readTitles([...titles.keys()]);
}

async function readTitles(ids) {
  const read = async (id) => {
    const episode = await request("GET", pathOf(id)).catch(() => null);
    if (episode) titles.set(id, episode.title);
    else titles.delete(id);
  };
  await Promise.all(ids.map(read));
  redraw();
}

export function draw() {
  patch(byId("use"), whenAnswered(stats, overview));
}

const overview = (all) => [
  el(
    "dl",
    { class: "totals" },
    total("Live memories", all.live),
    total("Episodes", all.episodes.jobs + all.episodes.commits),
    total("Never used", all.never_used_count),
    total("Tokens injected", all.tokens_injected),
    total("Tokens spent", all.tokens_spent),
  ),
  panel(
    ["Use over time", switcher("Measure", MEASURES), switcher("Span", SPANS)],
    chart(lastDays(all.days, SPANS[chosen.Span]), MEASURES[chosen.Measure]),
  ),
  el(
    "div",
    { class: "panels" },
    panel("By type", counts(all.by_type, typeLabel)),
    panel("By scope", counts(all.by_scope)),
    panel("By status", counts(all.by_status)),
    panel("Episodes", episodeCounts(all.episodes)),
  ),
  all.guards.length > 0 && panel("Guards", rows(all.guards.map(guardRow))),
  el(
    "div",
    { class: "panels halves" },
    panel("Most used", rows(all.most_used.map(usedRow), "None has been relevant to a prompt yet.")),
    panel("Never used, oldest first", neverUsed(all)),
  ),
  panel("Recent recalls", whenAnswered(log, (recalls) => rows(recalls.map(logRow), "None yet."))),
];

function neverUsed({ never_used: listed, never_used_count: count }) {
  const extend = async ({ target }) => {
    const list = target.previousSibling;
    stats.query = { limit: listed.length + MORE_LISTED };
    await stats.refresh();
    list.querySelectorAll(".link")[listed.length]?.focus();
  };
  const left = count - listed.length;
  return [
    rows(listed.map(memoryLink), "None."),
    left > 0 &&
      button(`Show more (${number(left)} left)`, extend, { class: "quiet", "data-key": "more" }),
  ];
}

const total = (name, value) =>
  el("div", { class: "panel" }, el("dt", {}, name), el("dd", {}, number(value)));

function panel(head, body) {
  const [name, ...controls] = [head].flat();
  const attributes = { class: "panel", "data-key": name, "aria-label": name };
  return el("section", attributes, el("header", {}, el("h2", {}, name), controls), body);
}

function switcher(name, options) {
  const option = (label) => {
    const choose = () => {
      chosen[name] = label;
      redraw();
    };
    return radio(name, chosen[name] === label, choose, label);
  };
  const attributes = { class: "switcher", role: "radiogroup", "aria-label": name };
  return el("div", attributes, Object.keys(options).map(option));
}

const rows = (all, ifEmpty) =>
  all.length > 0
    ? el("ul", { class: "rows" }, all.map((row) => el("li", {}, row)))
    : el("p", { class: "lead" }, ifEmpty);

const tally = (text) => el("span", { class: "tally" }, text);

function counts(byName, labelOf = (name) => name) {
  const row = ([name, count]) => [labelOf(name), tally(number(count))];
  return rows(Object.entries(byName).map(row), "None.");
}

const episodeCounts = ({ jobs, conversations, commits }) =>
  counts({ [`jobs, in ${counted(conversations, "conversation")}`]: jobs, commits });

const usedRow = (item) => [memoryLink(item), tally(counted(item.use.count, "use"))];

function guardRow(guarded) {
  const { is_on: isOn, stopped, last_stops: stops } = guarded;
  const toggle = async () => {
    await requestOn(guarded, "POST", "guard", { query: { on: !isOn } });
    await stats.refresh();
    return `Switched ${isOn ? "off" : "on"}, for you alone.`;
  };
  const stop = ({ what, at }) => [el("code", {}, what), tally(moment(at))];
  return el(
    "details",
    { "data-key": nameOf(guarded) },
    el(
      "summary",
      {},
      el("bdi", { class: "subject" }, guarded.content),
      !isOn && badge("off", "doubtful"),
      tally(`stopped ${counted(stopped, "call")}`),
    ),
    rows(stops.map(stop), "It has stopped nothing yet."),
    button(isOn ? "Switch off for me" : "Switch on", () => perform(guarded, toggle), {
      "data-key": "switch",
    }),
  );
}

function logRow({ at, kind, subject, tokens, memories, episodes }) {
  const given = (reason) => {
    const item = current(reason);
    return [
      badge(reason.is_relevant ? "relevant" : "standing", reason.is_relevant ? "good" : "plain"),
      item ? memoryLink(item) : el("code", {}, reason.id),
      tally(reason.score.toFixed(2)),
    ];
  };
  const told = [...new Set(episodes)];
  const quoted = (id) => [badge("episode", "good"), episodeLink(id, titles.get(id) ?? id)];
  const isAnswered = told.length > 0 || memories.some((one) => one.is_relevant);
  const unnamed =
    isAnswered || kind !== "prompt" ? UNNAMED[kind] : "A prompt that nothing was relevant to";
  return el(
    "details",
    { "data-key": at },
    el(
      "summary",
      { onclick: () => readTitles(told.filter((id) => !titles.has(id))) },
      el("bdi", { class: subject ? "subject" : "subject unnamed" }, subject || unnamed),
      told.length > 0 && badge(counted(told.length, "episode")),
      tally(`${counted(tokens, "token")} · ${moment(at)}`),
    ),
    rows([...memories.map(given), ...told.map(quoted)], "Nothing was given."),
  );
}
