// The list of alarms: those that are raised or, in a report, those that fired.
import { byId, element, fill } from "./dom.js";
import { moment, words } from "./format.js";
import { plant } from "./plant.js";

export function showAlarms(alarms, notListed, whenNone) {
  const rows = alarms.map(alarmRow);
  if (notListed) rows.push(element("p.none", `${notListed.toLocaleString("en-US")} more are not listed.`));
  fill(byId("alarms"), rows.length ? rows : [element("p.none", whenNone)]);
}

/** Advice has its commands between backticks. */
const advice = (text) =>
  element("span.advice", ...text.split("`").map((part, at) => (at % 2 ? element("code", part) : part)));

function alarmRow(alarm) {
  const asset = plant.assets[alarm.asset];
  const end = alarm.until ? moment(alarm.until) : "the end";
  return element(
    `div.alarm.${alarm.severity}`,
    element(`span.pill.${alarm.severity}`, alarm.severity),
    element("b", `${asset.name}: ${words(alarm.name)}`),
    element("span.message", alarm.message, " ", advice(plant.kinds[asset.kind].advice[alarm.name])),
    element("time", plant.run ? `${moment(alarm.since)} to ${end}` : `since ${moment(alarm.since)}`),
  );
}
