// A bar for each day, with the same figures as a table.

import { el, svg } from "../dom.js";
import { day, localDayOf, number, shortDay } from "../format.js";

const DAY_MS = 86_400_000;
const TOP = 10;
const BASE = 170;
const HEIGHT = 194;
const DATES_LABELLED = 5;
const BAR_SHARE = 0.7;
const COMPACT = new Intl.NumberFormat(undefined, { notation: "compact" });

/** The last `length` days. The service lists only those on which something happened. */
export function lastDays(days, length) {
  const known = new Map(days.map((one) => [one.day, one]));
  // The service's time zone may be ahead of the browser's.
  const today = [localDayOf(new Date().toISOString()), ...known.keys()].sort().at(-1);
  return Array.from({ length }, (_, at) => {
    const date = new Date(Date.parse(today) - (length - 1 - at) * DAY_MS).toISOString().slice(0, 10);
    return known.get(date) ?? { day: date };
  });
}

/** Each series has a `label`, a `tone` and `of`, its value on a day. They are stacked. */
export function chart(days, series) {
  const valuesOf = (one) => series.map(({ of }) => of(one) || 0);
  const rows = days.map((one) => ({ date: one.day, values: valuesOf(one) }));
  const totals = series.map((_, at) => sum(rows.map(({ values }) => values[at])));
  const described = (values) =>
    series.map(({ label }, at) => `${label}: ${number(values[at])}`).join(". ");
  const top = roundedUp(Math.max(...rows.map(({ values }) => sum(values))));
  const yOf = (value) => BASE - ((BASE - TOP) * value) / top;
  // Across, all is in per cent, so that the bars stretch with the window and the text does not.
  const xOf = (at) => `${(100 * at) / rows.length}%`;

  const gridLine = (value) => [
    svg("line", { x2: "100%", y1: yOf(value), y2: yOf(value) }),
    svg("text", { x: -8, y: yOf(value) + 4, "text-anchor": "end" }, COMPACT.format(value)),
  ];
  const bar = ({ date, values }, at) => {
    const across = { x: xOf(at + (1 - BAR_SHARE) / 2), width: xOf(BAR_SHARE) };
    const piece = (value, level) => {
      const y = yOf(sum(values.slice(0, level + 1)));
      return svg("rect", { class: series[level].tone, ...across, y, height: BASE - yOf(value) });
    };
    const tip = svg("title", {}, `${day(date)}. ${described(values)}`);
    return sum(values) > 0 && svg("g", {}, tip, values.map(piece));
  };
  const dateLabel = (_, nth) => {
    const at = Math.floor(((nth + 0.5) * rows.length) / DATES_LABELLED);
    const place = { x: xOf(at + 0.5), y: HEIGHT - 4, "text-anchor": "middle" };
    return svg("text", place, shortDay(rows[at].date));
  };
  const key = ({ label, tone }, at) =>
    el("span", { class: `key ${tone}` }, `${label} `, el("b", {}, number(totals[at])));

  const summary = `The last ${rows.length} days. ${described(totals)}.`;
  return el(
    "figure",
    { class: "chart" },
    svg(
      "svg",
      { height: HEIGHT, role: "img", "aria-label": summary },
      [0, top / 2, top].map(gridLine),
      rows.map(bar),
      Array.from({ length: DATES_LABELLED }, dateLabel),
    ),
    el("p", { class: "labels" }, series.map(key)),
    sum(totals) > 0 && table(rows, series),
  );
}

function table(rows, series) {
  const row = ({ date, values }) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, day(date)),
      values.map((value) => el("td", {}, number(value))),
    );
  const titles = ["Day", ...series.map(({ label }) => label)];
  const head = el("tr", {}, titles.map((title) => el("th", { scope: "col" }, title)));
  const body = rows.filter(({ values }) => sum(values) > 0).reverse().map(row);
  return el(
    "details",
    {},
    el("summary", {}, "As a table"),
    el("table", {}, el("thead", {}, head), el("tbody", {}, body)),
  );
}

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** To a round number whose half is whole. */
function roundedUp(value) {
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(value / 2)));
  return Math.max(1, Math.ceil(value / step)) * step;
}
