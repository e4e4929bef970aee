// Numbers and dates, as the reader's locale writes them.

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });
const SHORT_DAY = new Intl.DateTimeFormat(undefined, {
  day: "numeric",
  month: "short",
  timeZone: "UTC",
});
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const MINUTE_MS = 60_000;

export const number = (value) => value.toLocaleString();

export const counted = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;

export const memories = (count) => counted(count, "memory", "memories");

export const shortHash = (hash) => hash.slice(0, 7);

/** Each of these takes a day as YYYY-MM-DD. */
export const day = (isoDay) => DAY.format(new Date(isoDay));
export const shortDay = (isoDay) => SHORT_DAY.format(new Date(isoDay));

export const moment = (time) => (isBareDate(time) ? day(time) : MOMENT.format(new Date(time)));

export function localDayOf(time) {
  const date = new Date(time);
  const offset = isBareDate(time) ? 0 : date.getTimezoneOffset() * MINUTE_MS;
  return new Date(date - offset).toISOString().split("T")[0];
}

export const endOfLocalDay = (isoDay) => new Date(`${isoDay}T23:59:59`).toISOString();

/** A file's date without a time arrives as midnight in UTC, and is that day in every zone. */
const isBareDate = (time) => time.endsWith("T00:00:00Z");
