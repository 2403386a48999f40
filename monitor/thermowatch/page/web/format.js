// Numbers in the chosen system of units, and times in the reader's zone.
import { address } from "./address.js";
import { plant } from "./plant.js";

/** The largest scale of the unit on which this size is 1 or more. */
export function scaleFor(asset, unit, size = 0) {
  const scales = plant.units[unit][address.units === "us" && !asset.inTons ? "heat" : address.units];
  const { label, gain, offset } = scales.findLast((scale) => Math.abs(size * scale.gain) >= 1) ?? scales[0];
  const convert = (number) => (number === null ? null : number * gain + offset);
  // Three digits, or four from 1,000 up, but never finer than a hundredth of a unit or a thousandth of a plain number.
  const decimalsOf = (number) => {
    const wanted = 2 - Math.floor(Math.log10(Math.abs(convert(number)) || 100));
    return Math.max(0, Math.min(wanted, label ? 2 : 3));
  };
  const digits = (number, like = number) => fixed(rough(convert(number)), decimalsOf(like));
  return { label, gain, convert, digits, text: (number) => `${digits(number)} ${label}`.trim() };
}

const rough = (number) => (Math.abs(number) < 1e4 ? number : Number(number.toPrecision(4)));
const FIXED = []; // by their decimals, since they are slow to make

export function fixed(number, decimals = 0) {
  const options = { minimumFractionDigits: decimals, maximumFractionDigits: decimals, signDisplay: "negative" };
  return (FIXED[decimals] ??= new Intl.NumberFormat("en-US", options)).format(number).replace("-", "−");
}

export const amount = (asset, unit, number) => scaleFor(asset, unit, number).text(number);
export const intervalText = (ends) => `90% interval ${ends.join("\u00a0to\u00a0")}`;
export const words = (name) => name.replaceAll("_", " ");
export const counted = (count, thing) => `${fixed(count)} ${thing}${count === 1 ? "" : "s"}`;

/** Rounded down, so that 99.9% does not read as all. A little does not read as none. */
export const share = (ratio) => (ratio > 0 && ratio < 0.01 ? "under 1%" : `${Math.floor(100 * ratio + 0.05)}%`);

export const matches = (text, filter) =>
  words(filter)
    .toLowerCase()
    .split(/\s+/)
    .every((term) => words(text).toLowerCase().includes(term));

/** These take seconds since the epoch, or ISO text. */
export const seconds = (time) => (typeof time === "number" ? time : Date.parse(time) / 1000);
const asDate = (time) => new Date(seconds(time) * 1000);

export const present = { time: null }; // on the live page, whose times of this year go without it
const hasSeconds = plant.assets.some((asset) => asset.period % 60);
const CLOCK = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };
const [THIS_YEAR, ANY_YEAR] = [undefined, "numeric"].map(
  (year) => new Intl.DateTimeFormat("en-GB", { ...CLOCK, year, second: hasSeconds ? "2-digit" : undefined }),
);
const EXACT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });
export const READERS_ZONE = EXACT.resolvedOptions().timeZone;

export function moment(time) {
  const isThisYear = present.time !== null && asDate(time).getFullYear() === asDate(present.time).getFullYear();
  return (isThisYear ? THIS_YEAR : ANY_YEAR).format(asDate(time));
}
export const exactMoment = (time) => EXACT.format(asDate(time));

export function lasting(length) {
  const units = [
    [2 * 86400, 86400, "days"],
    [7200, 3600, "h"],
    [60, 60, "min"],
  ];
  const [, size, label] = units.find(([least]) => length >= least) ?? [0, 1, "s"];
  return `${+(length / size).toFixed(1)} ${label}`;
}
