// Numbers in the chosen system of units, and times in the reader's zone.
import { plant } from "./plant.js";

export const choice = { system: plant.system };

/** The largest scale of the unit on which this size is 1 or more. */
export function scaleFor(unit, size = 0) {
  const scales = plant.units[unit][choice.system];
  const { label, gain, offset } = scales.findLast((scale) => Math.abs(size * scale.gain) >= 1) ?? scales[0];
  const convert = (number) => (number === null ? null : number * gain + offset);
  // Three digits, but never finer than a hundredth of a unit, or a thousandth of a plain number.
  const decimalsOf = (number) => {
    const wanted = 2 - Math.floor(Math.log10(Math.abs(convert(number)) || 100));
    return Math.max(0, Math.min(wanted, label ? 2 : 3));
  };
  const digits = (number, like = number) => fixed(convert(number), decimalsOf(like));
  return { label, convert, digits, text: (number) => `${digits(number)} ${label}`.trim() };
}

function fixed(number, decimals) {
  const options = { minimumFractionDigits: decimals, maximumFractionDigits: decimals, signDisplay: "negative" };
  return number.toLocaleString("en-US", options).replace("-", "−");
}

export const words = (name) => name.replaceAll("_", " ");

/** One value of a result: its figure, its unit, and a note that is its interval or why it is unknown. */
export function reading(value, result) {
  const given = result.values[value.name];
  if (given === null) return { figure: "—", unit: "", note: result.unknown[value.name], known: false };
  if (typeof given === "string") return { figure: words(given), unit: "", note: "", known: true };
  const scale = scaleFor(value.unit, given);
  const interval = result.intervals[value.name];
  const note = interval ? interval.map((end) => scale.digits(end, given || end)).join(" to ") : "";
  return { figure: scale.digits(given), unit: scale.label, note, known: true };
}

const DAY = { day: "numeric", month: "short", year: plant.run ? "numeric" : undefined };
const MOMENT = new Intl.DateTimeFormat("en-GB", { ...DAY, hour: "2-digit", minute: "2-digit" });
const EXACT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });
const asDate = (time) => new Date(typeof time === "number" ? time * 1000 : time);

/** These take seconds since the epoch, or ISO text. */
export const moment = (time) => MOMENT.format(asDate(time));
export const exactMoment = (time) => EXACT.format(asDate(time));

export const lasting = (seconds) =>
  seconds < 60
    ? `${seconds} s`
    : seconds < 7200
      ? `${+(seconds / 60).toFixed(1)} min`
      : `${+(seconds / 3600).toFixed(1)} h`;
