// The part of an asset's table that a span shows, with a row of its own for each gap.
import { lasting, moment } from "./format.js";
import { overlaps } from "./span.js";

const SLACK_S = 0.002;
const MOST_STEPS = 200;

/** Each row has a `from`, a `to`, and its place `at` in the table. A gap has no place, and says what it is. */
export function rowsOf({ times, steps, span, unwritten }) {
  const rows = [];
  let end = span[0];
  function addGap(to, isLast) {
    if (to <= end + SLACK_S) return;
    const [since, until] = [rows.length ? end : null, isLast ? null : to];
    const isUnwritten = Boolean(unwritten) && to > unwritten[0] + SLACK_S && end < unwritten[1];
    rows.push({ from: end, to, at: null, since, until, isSilence: !isUnwritten });
  }
  times.forEach((from, at) => {
    addGap(from, false);
    end = from + steps[at];
    rows.push({ from, to: end, at });
  });
  addGap(span[1], true);
  return rows;
}

export const rowAt = (rows, time) => rows.find((row) => row.from <= time && time < row.to);

export function aboutGap({ since, until, isSilence }) {
  if (!isSilence) return "not stored yet";
  if (since !== null && until !== null) {
    return `no data for ${lasting(until - since)}, from ${moment(since)} to ${moment(until)}`;
  }
  if (since !== null) return `no data since ${moment(since)}`;
  return until !== null ? `no data until ${moment(until)}` : "no data";
}

export class Rows {
  constructor(asset, table, span) {
    this.span = span;
    this.series = table.series;
    const shown = rowsOf(table).filter((row) => overlaps([row.from, row.to], span));
    this.step = shown.reduce((most, { at }) => Math.max(most, table.steps[at] ?? 0), asset.period);
    this.isThinned = this.step > asset.period;
    this.isLong = (row) => row.at !== null && table.steps[row.at] > asset.period;
    // A long row is a point at its middle or, where there is room, a step with a point at each of its ends.
    const timesOf = (row) => {
      const [from, to] = [Math.max(row.from, span[0]), Math.min(row.to, span[1])];
      return !this.isLong(row) ? [row.from] : shown.length > MOST_STEPS ? [(from + to) / 2] : [from, to];
    };
    this.all = shown.flatMap((row) => timesOf(row).map(() => row));
    this.times = shown.flatMap(timesOf);
  }

  /** `part` is "value", "greatest", "low" or "high". `level` picks a height of a profile. */
  column(name, part = "value", level = null) {
    const parts = this.series[name] ?? {};
    const whole = parts[part] ?? (part === "greatest" ? parts.value : null);
    const numbers = level === null ? whole : whole?.[level];
    return this.all.map(({ at }) => numbers?.[at] ?? null);
  }
}
