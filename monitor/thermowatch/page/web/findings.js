// What a replay found, with which its report opens.
import { addressOf } from "./address.js";
import { byId, element, fill, link, pill, table } from "./dom.js";
import { READERS_ZONE, amount, counted, fixed, lasting, moment, share, words } from "./format.js";
import { kindOf, plant } from "./plant.js";
import { inUnits } from "./sentences.js";
import { lengthOf } from "./span.js";
import { healthText } from "./values.js";

const MOST_NOTES = 8;

export function showRun() {
  const { span, files, plantFile, arrivals } = plant.run;
  const fact = (term, text) => [element("dt", term), element("dd", text)];
  const tables = arrivals.map(({ title, columns, rows, note }) =>
    element("section", element("h3", title), table(columns, rows), note && element("small", note)),
  );
  fill(byId("run"), [
    element(
      "dl",
      ...fact("Span", `${moment(span[0])} to ${moment(span[1])} (${lasting(lengthOf(span))}), in ${READERS_ZONE}`),
      ...fact(files.length > 1 ? "Files" : "File", files.join(", ")),
      ...fact("Plant file", `${plantFile}, with ${counted(plant.assets.length, "asset")}`),
    ),
    ...tables,
  ]);
}

export function showFindings(places) {
  const headings = ["Asset", "At its worst", "Data", "Totals and last health", "Alarms", "Bad signals"];
  fill(byId("found"), places.length ? [table(headings, places.map(findingsOf))] : []);
}

function findingsOf(at) {
  const [asset, found] = [plant.assets[at], plant.run.findings[at]];
  const orNone = (lines) => (lines.length ? lines : element("small", "none"));
  const totals = Object.entries(found.totals).map(([name, [joules, known]]) =>
    element(
      "p",
      `${kindOf(asset).values[name].title} ${joules === null ? "unknown" : amount(asset, "joules", joules)}`,
      joules !== null && share(known) !== "100%" && element("small", ` known for ${share(known)}`),
    ),
  );
  const alarms = Object.entries(found.firings).map(([name, times]) =>
    element("p", words(name), times > 1 && `, ${fixed(times)} times`),
  );
  return [
    link(addressOf({ asset: at }), asset.name),
    pill(plant.conditions[found.condition]),
    dataOf(asset, found).map((line) => element("p", line)),
    [...totals, found.health && element("p", healthText(asset, found.health))],
    orNone(alarms),
    orNone(badSignalNotes(at)),
  ];
}

function dataOf(asset, { span, heard, seeing }) {
  if (heard === null) return ["no usable data"];
  const [from, to] = plant.run.span;
  return [
    `for ${share(seeing)} of the run`,
    span[0] - from > 3 * asset.period && `first heard ${moment(span[0])}`,
    to - heard > 3 * asset.period && `last heard ${moment(heard)}`,
  ].filter(Boolean);
}

/** Each reason apart, the commonest first. */
export function badSignalNotes(at) {
  const [asset, { badSignals }] = [plant.assets[at], plant.run.findings[at]];
  const notes = badSignals.slice(0, MOST_NOTES).map(({ fields, why, first, last, count }) => {
    const when = count > 1 ? `from ${moment(first)} to ${moment(last)}` : `at ${moment(first)}`;
    const extent = element("small", ` in ${counted(count, "result")} ${when}`);
    return element("p", element("b", fields.join(", ")), `: ${inUnits(asset, why)}`, extent);
  });
  const rest = badSignals.slice(MOST_NOTES).map(({ fields, why }) => `${fields.join(", ")} (${inUnits(asset, why)})`);
  return rest.length ? [...notes, element("p", `Also ${rest.join("; ")}`)] : notes;
}
