// The values of one result, as tiles and as a table.
import { element, table, titled } from "./dom.js";
import { amount, intervalText, moment, scaleFor, words } from "./format.js";
import { kindOf } from "./plant.js";
import { inUnits } from "./sentences.js";

/** What stands in for a result where there is none. */
export function absence(asset, time, reason = "no data") {
  const unknown = Object.fromEntries(Object.keys(kindOf(asset).values).map((name) => [name, reason]));
  return { time, status: "blind", values: {}, intervals: {}, unknown, bad_signals: {}, alarms: [] };
}

/** One value of a result: its figure, its unit, and a note that is its interval or why it is unknown. */
export function reading(asset, value, result) {
  const given = result.values[value.name] ?? null;
  if (given === null) {
    const note = inUnits(asset, result.unknown[value.name] ?? "not kept then");
    return { figure: "—", unit: "", note, known: false };
  }
  if (typeof given === "string") return { figure: words(given), unit: "", note: "", known: true };
  const scale = scaleFor(asset, value.unit, given);
  const ends = result.intervals[value.name]?.map((end) => scale.digits(end, given || end));
  const note = ends ? intervalText(ends) : "";
  return { figure: scale.digits(given), unit: scale.label, note, known: true };
}

export const headlines = (asset) => Object.values(kindOf(asset).values).filter((value) => value.headline);

export function tile(asset, value, result) {
  const { figure, unit, note, known } = reading(asset, value, result);
  return element(
    `div.tile.${!known ? "unknown" : value.classes.length || value.text ? "word" : "number"}`,
    titled(element("span", value.title), value.help),
    element("div.figure", element("b", figure), unit && element("span.unit", unit)),
    element("small", note),
  );
}

export function valueTable(asset, result) {
  const values = Object.values(kindOf(asset).values).filter((value) => !value.profile && !value.ahead);
  const rows = values.map((value) => {
    const { figure, unit, note } = reading(asset, value, result);
    return [titled(element("span", value.title), value.help), `${figure} ${unit}`, element("small", note)];
  });
  return table(["Value", "", "Interval, or why it is unknown"], rows);
}

export const healthText = (asset, [, name, ratio]) =>
  `${kindOf(asset).values[name].title} ${amount(asset, "ratio", ratio)}`;

/** `heard` is given for an asset that is blind now: a time, or null for never. */
export function whenText({ result, heard }) {
  if (heard === undefined) return moment(result.time);
  return heard === null ? "never heard" : `last heard ${moment(heard)}`;
}

/** Fields with one reason share a note, since a silent gateway takes all of them at once. */
export function signalNotes(asset, badSignals) {
  const byReason = Map.groupBy(Object.keys(badSignals), (field) => badSignals[field]);
  return [...byReason].map(([why, fields]) =>
    element("p", element("b", fields.join(", ")), `: ${inUnits(asset, why)}`),
  );
}
