// The report of a replay: the same views, drawn from the run that the document carries.
import { Board } from "./board.js";
import { byId, fill } from "./dom.js";
import { showRun } from "./findings.js";
import { matches } from "./format.js";
import { carried, kindOf, plant } from "./plant.js";
import { rowAt, rowsOf } from "./rows.js";
import { overlaps } from "./span.js";
import { absence } from "./values.js";

const MOST_LOGGED = 200;

const { run } = plant;
const pasts = [];

/** `moments` has whole results. If it has only some of them, `summary` has the least and the greatest of all. */
function pastOf(at) {
  if (!pasts[at]) {
    const past = carried(`past-${at}`);
    pasts[at] = { ...past, table: { ...(past.summary ?? past.moments), span: run.span } };
  }
  return pasts[at];
}

function resultOf(asset, { times, series, notes, words: said }, row) {
  const [status, unknown, badSignals, alarms, texts] = notes[row].map((place) => said[place]);
  const result = { time: times[row], status, values: {}, intervals: {}, unknown, bad_signals: badSignals, alarms };
  const declared = Object.values(kindOf(asset).values);
  for (const { name, classes, profile, ahead } of declared) {
    if (name in unknown || !series[name]) continue;
    const [given, ...ends] = ["value", "low", "high"].map((part) => {
      const column = series[name][part];
      return (profile || ahead ? column?.map((entries) => entries[row]) : column?.[row]) ?? null;
    });
    result.values[name] = classes.length ? classes[given] : given;
    if (!ends.flat().includes(null)) result.intervals[name] = ends;
  }
  declared.filter((value) => value.text).forEach(({ name }, at) => (result.values[name] = texts[at]));
  return result;
}

function lastMoment(at) {
  const [asset, { moments }, { heard }] = [plant.assets[at], pastOf(at), run.findings[at]];
  const last = moments.times.length - 1;
  const result = last < 0 ? absence(asset, run.span[1]) : resultOf(asset, moments, last);
  return result.status === "blind" || run.span[1] - heard > 3 * asset.period ? { result, heard } : { result };
}

function momentAt(at, time) {
  const [asset, { moments, summary, table: whole }] = [plant.assets[at], pastOf(at)];
  const row = rowAt(rowsOf(whole), time + 1e-6);
  if (!row || row.at === null) return { result: absence(asset, time), isChosen: true };
  if (!summary) return { result: resultOf(asset, moments, row.at), isChosen: true };
  const apart = moments.times.map((each) => Math.abs(each - time));
  const nearest = apart.indexOf(Math.min(...apart));
  return { result: resultOf(asset, moments, nearest), isChosen: true, everyS: summary.steps[row.at] };
}

const isWholeRun = ([from, to]) => from <= run.span[0] + 0.001 && to >= run.span[1] - 0.001;
const severities = new Map(run.alarms.map(({ asset, name, severity }) => [`${asset} ${name}`, severity]));
const standing = {
  conditions: run.findings.map((found) => found.condition),
  healths: run.findings.map((found) => found.health),
  alarmNames: run.findings.map((found) => Object.keys(found.firings)),
};

const replayed = {
  standing: () => standing,
  extent: () => run.span,
  moments: (places, time) =>
    Object.fromEntries(places.map((at) => [at, time === null ? lastMoment(at) : momentAt(at, time)])),
  table: (at) => pastOf(at).table,
  trend: (at) => pastOf(at).table,

  ledger(at, span) {
    const { ledger } = pastOf(at);
    const [days, cycles] = [ledger.days, ledger.cycles].map((all) => all.filter((each) => overlaps(each.span, span)));
    if (isWholeRun(span)) return { days, cycles, cycleCount: ledger.cycleCount };
    const isAtLeast = ledger.cycleCount > ledger.cycles.length && span[0] < ledger.cycles[0].span[0];
    return { days, cycles, cycleCount: cycles.length, isAtLeast };
  },

  log(only, span, filter) {
    const isWanted = (at, name) =>
      (only ?? at) === at &&
      matches([plant.assets[at].name, plant.assets[at].kind, name, severities.get(`${at} ${name}`)].join(" "), filter);
    const listed = run.alarms.filter(({ asset, name }) => isWanted(asset, name));
    const alarms = listed.filter(({ since, until }) => overlaps([since, until ?? run.span[1]], span));
    const firings = run.findings.flatMap((found, at) =>
      Object.entries(found.firings).map(([name, times]) => (isWanted(at, name) ? times : 0)),
    );
    const inAll = firings.reduce((total, times) => total + times, 0);
    const places = alarms.map((alarm) => alarm.asset);
    if (isWholeRun(span)) return { alarms: alarms.slice(0, MOST_LOGGED), count: inAll, places };
    return { alarms: alarms.slice(0, MOST_LOGGED), count: alarms.length, isAtLeast: inAll > listed.length, places };
  },
};

document.title = "thermowatch replay";
document.body.classList.add("report");
fill(byId("notice"), ["A replay of recorded data, not the live plant."]);
byId("print").addEventListener("click", () => print());
showRun();
new Board(replayed).draw();
