// Alarms' sentences and reasons are made, and stored, in SI. Here they are put in the reader's units.
import { address } from "./address.js";
import { element } from "./dom.js";
import { fixed, scaleFor } from "./format.js";
import { kindOf, plant } from "./plant.js";

const SI_SCALES = new Map(
  Object.entries(plant.units)
    .filter(([, { si, us }]) => si[0].label !== us[0].label)
    .flatMap(([unit, { si }]) => si.map((scale) => [scale.label, { unit, ...scale }])),
);
const NUMBER = String.raw`-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?`;
const LABEL = [...SI_SCALES.keys()].join("|");
const QUANTITY = String.raw`(?<![\w.])(?:(${NUMBER}) to )?(${NUMBER}) (${LABEL})(?![\w/²³])`;
const literally = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

export function inUnits(asset, sentence) {
  if (address.units === "si") return sentence;
  const pattern = new RegExp([...asset.verbatim.map(literally), QUANTITY].join("|"), "g");
  return sentence.replace(pattern, (whole, first, last, label) => {
    if (!label) return whole;
    const { unit, gain } = SI_SCALES.get(label);
    const number = (text) => Number(text.replaceAll(",", "")) / gain;
    const scale = scaleFor(asset, unit, number(last));
    const given = last.includes("e") ? 0 : (last.split(".")[1]?.length ?? 0);
    const decimals = Math.min(Math.max(given - Math.trunc(Math.log10(scale.gain / gain)), 0), 6);
    const ends = [first, last].filter(Boolean).map((text) => fixed(scale.convert(number(text)), decimals));
    return `${ends.join(" to ")} ${scale.label}`;
  });
}

/** Advice has its commands between backticks, and they are given this plant file and this asset. */
export function advice(asset, alarm) {
  const completed = (command) =>
    /^thermowatch [a-z ]+$/.test(command) ? `${command} ${plant.argument} --asset ${asset.argument}` : command;
  const parts = (kindOf(asset).advice[alarm] ?? "").split("`");
  return element("span.advice", ...parts.map((part, at) => (at % 2 ? element("code", completed(part)) : part)));
}
