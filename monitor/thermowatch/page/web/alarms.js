// The alarms that are raised, and the log of all that were. Each leads to its asset at its time.
import { address, addressOf } from "./address.js";
import { byId, element, fill, link, pill } from "./dom.js";
import { counted, fixed, lasting, moment, seconds, words } from "./format.js";
import { plant } from "./plant.js";
import { advice, inUnits } from "./sentences.js";
import { showing } from "./span.js";

const PERIODS_AROUND = 60;

export function showRaised({ alarms, alarmCount }, source) {
  const rows = alarms.map((alarm) => alarmRow(alarm, source, `since ${moment(alarm.since)}`, { isAdvised: true }));
  if (alarmCount > rows.length) rows.push(element("p.none", `${fixed(alarmCount - rows.length)} more are not listed.`));
  fill(byId("alarms"), rows.length ? rows : [element("p.none", "No alarm is raised.")]);
}

/** `isAtLeast` says that there may be more than its `count`. */
export function showLog({ alarms, count, isAtLeast }, source) {
  const which = address.filter.trim() && address.asset === null ? "for this filter and span" : "in this span";
  const part = count > alarms.length || isAtLeast ? `; the latest ${fixed(alarms.length)} are listed` : "";
  fill(byId("logged"), [`${isAtLeast ? "at least " : ""}${counted(count, "alarm")} ${which}${part}`]);
  fill(byId("entries"), byId("log").open ? alarms.map((alarm) => logRow(alarm, source)) : []);
}

function logRow(alarm, source) {
  const { since, until, worst, message } = alarm;
  const end = until !== null ? moment(until) : plant.run ? "the end" : "now";
  const length = until !== null && element("small.length", lasting(until - since));
  const isAdvised = until === null && Boolean(plant.run); // the live page has advised on it already
  const row = alarmRow(alarm, source, `${moment(since)} to ${end}`, { isAdvised, worst: worst !== message && worst });
  if (length) row.lastChild.before(length);
  row.classList.toggle("ended", until !== null);
  return row;
}

function alarmRow({ asset: at, name, severity, since, until, message }, source, when, { isAdvised, worst }) {
  const asset = plant.assets[at];
  const [first, last] = source.extent(at);
  const [start, end] = [seconds(since), until ?? last];
  const margin = Math.max((end - start) / 2, PERIODS_AROUND * asset.period);
  const span = [Math.min(Math.max(start - margin, first), start), Math.max(Math.min(end + margin, last), start)];
  return element(
    `div.alarm.${severity}`,
    pill(severity),
    element("b", link(addressOf({ asset: at, ...showing(span, start) }), `${asset.name}: ${words(name)}`)),
    element(
      "span.message",
      `${inUnits(asset, message)} `,
      worst && element("span.worst", `At its worst: ${inUnits(asset, worst)} `),
      isAdvised && advice(asset, name),
    ),
    element("time", when),
  );
}

// The whole row is its link, but its words can still be selected.
addEventListener("click", ({ target }) => {
  if (!target.closest("a, code") && getSelection().isCollapsed) target.closest(".alarm")?.querySelector("a").click();
});
