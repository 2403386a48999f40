// An asset's days and cycles, as tables with bars. A row leads to its span.
import { DAY_S, addressOf } from "./address.js";
import { element, link, styled, table } from "./dom.js";
import { amount, counted, lasting, moment, scaleFor, share } from "./format.js";
import { kindOf } from "./plant.js";
import { seriesColour } from "./plot.js";
import { lengthOf, showing } from "./span.js";

const MOST_DAYS = 62; // more are summed by the month
const MOST_CYCLES = 40;
const DATE = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const MONTH = new Intl.DateTimeFormat("en-GB", { month: "short", year: "numeric", timeZone: "UTC" });

const spanLink = (span, text) => link(addressOf(showing(span, null)), text);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** Gives the cell for a number, with a bar on a scale that these numbers share. */
function barsFor(asset, unit, numbers) {
  const most = Math.max(0, ...numbers.filter((number) => number !== null));
  const scale = scaleFor(asset, unit, most);
  return (number, colour, note) => {
    if (number === null) return element("small", "unknown");
    const width = `${((100 * number) / (most || 1)).toFixed(1)}%`;
    const bar = styled(element("i.bar"), { width, background: colour });
    const text = scale.text(number);
    return element("div.barred", element("span", text, note && element("small", note)), element("div.track", bar));
  };
}

/** Several days as one. A total that none of them knew stays unknown. */
function summed(label, days, totals) {
  const span = [days[0].span[0], days.at(-1).span[1]];
  const mean = (ratioOf) => sum(days.map((day) => ratioOf(day) * lengthOf(day.span))) / lengthOf(span);
  const ratios = totals.map((name) => mean((day) => day.ratios[name]));
  const energies = totals.map((name, at) => (ratios[at] ? sum(days.map((day) => day.energies[name] ?? 0)) : null));
  return { label, span, known: mean((day) => day.known), ratios, energies };
}

/** A month that is not all there is named by its days, or their sum would pass for the month's. */
function labelOf(days) {
  const [first, last] = [days[0], days.at(-1)].map((day) => new Date(day.date));
  const isWholeMonth = first.getUTCDate() === 1 && new Date(+last + 1000 * DAY_S).getUTCDate() === 1;
  return isWholeMonth ? MONTH.format(first) : DATE.formatRange(first, last);
}

export function daysOf(asset, days) {
  const { totals, values } = kindOf(asset);
  const [format, heading] = days.length > MOST_DAYS ? [MONTH, "Month"] : [DATE, "Day"];
  const groups = Map.groupBy(days, (day) => format.format(new Date(day.date)));
  const entries = [...groups.values()].map((own) => summed(labelOf(own), own, totals));
  const barred = barsFor(
    asset,
    "joules",
    entries.flatMap((entry) => entry.energies),
  );
  const rows = entries.map(({ label, span, known, ratios, energies }) => [
    spanLink(span, label),
    ...energies.map((joules, at) =>
      barred(joules, seriesColour(at), share(ratios[at]) !== share(known) && ` known for ${share(ratios[at])}`),
    ),
    share(known),
  ]);
  return [
    element("h3", `${heading}s`, element("small", ` from midnight in ${asset.zone}`)),
    rows.length
      ? table([heading, ...totals.map((name) => values[name].title), "Known for"], rows)
      : element("p.none", "No day in this span has data."),
  ];
}

/** `isAtLeast` says that the span may have had earlier cycles, which a report no longer holds. */
export function cyclesOf(asset, { cycles, cycleCount, isAtLeast }) {
  const { cycles: names, values } = kindOf(asset);
  const listed = cycles.slice(-MOST_CYCLES);
  const barred = barsFor(
    asset,
    "joules",
    listed.map((cycle) => cycle.energy),
  );
  const orDash = (unit, number) => (number === null ? "—" : amount(asset, unit, number));
  const rows = listed.map(({ span, mode, energy, thickness, merit, known }) => [
    spanLink(span, moment(span[0])),
    `${mode}, ${lasting(lengthOf(span))}`,
    barred(energy, seriesColour(mode === "charging" ? 0 : 1)),
    orDash("meters", thickness),
    orDash("ratio", merit),
    share(known),
  ]);
  const part = cycleCount > listed.length ? `; the last ${listed.length} are listed` : "";
  const cut = isAtLeast ? ", without any that are too early for this report to hold" : "";
  return [
    element("h3", "Cycles", element("small", ` ${counted(cycleCount, "cycle")} in this span${cut}${part}`)),
    rows.length > 0 && table(["Start", "Mode", "Energy", "Thickness", values[names.merit].title, "Known for"], rows),
  ];
}
