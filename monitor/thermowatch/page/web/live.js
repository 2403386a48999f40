// The live page: asks the service again and again, and says so when what it shows is no longer current.
import { DAY_S, RANGES_S, isLookingBack } from "./address.js";
import { showRaised } from "./alarms.js";
import { Board } from "./board.js";
import { byId, fill } from "./dom.js";
import { exactMoment, present, seconds } from "./format.js";
import { plant } from "./plant.js";
import { LEAST_PERIOD_S, isPointing, lengthOf, overlaps } from "./span.js";
import { absence } from "./values.js";

const POLL_MS = plant.clock === "feed" ? 1000 : 2000;
const LOST_AFTER_MS = 8000;
const READ_WITHIN_MS = 50000;
const PIXELS = 1000; // a chart is read again once the present has moved on by one of so many

let status = null;
let shownNow = null;
let heardMs = Date.now();
let polls = 0;
let watched = []; // the fields of the query for the status
let wake = () => {};
const answers = new Map();
const refusals = new Map();

async function ask(path, fields, withinMs) {
  const response = await fetch(`${path}?${new URLSearchParams(fields)}`, { signal: AbortSignal.timeout(withinMs) });
  if (!response.ok) throw new Error((await response.text()).slice(0, 300), { cause: response.status });
  return response.json();
}

/** The last answer in this slot. If that is not of this version, the service is asked, once at a time. */
function held(slot, path, fields, version, prepare = (answer) => answer) {
  if (!answers.has(slot)) answers.set(slot, {});
  const own = Object.assign(answers.get(slot), { usedAt: polls });
  const wanted = JSON.stringify(version);
  if (own.version !== wanted && !own.isAsking && own.failedAt !== polls) {
    own.isAsking = true;
    ask(path, fields, READ_WITHIN_MS)
      .then((answer) => {
        Object.assign(own, { answer: prepare(answer), version: wanted });
        refusals.delete(slot);
      })
      .catch((error) => {
        own.failedAt = polls;
        if (error.cause) refusals.set(slot, error.message);
      })
      .finally(() => {
        own.isAsking = false;
        drawSoon();
      });
  }
  return own.answer;
}

const spanFields = (span) => ["from", "to"].map((key, end) => [key, span[end].toFixed(3)]);
const everyFew = (count) => Math.floor(polls / count);

/** What tells one span's answer from another's. A span that follows the present is asked for anew as it moves. */
function versionOf(span, isFixed) {
  if (isFixed) return span;
  const pixel = 2 ** Math.floor(Math.log2(lengthOf(span) / PIXELS));
  return [pixel, ...span.map((end) => Math.floor(end / pixel))];
}

function tableOf(slot, at, span, isFixed) {
  const result = status.results[at];
  if (!result) return answers.get(slot)?.answer;
  const until = result.status === "blind" ? shownNow : seconds(result.time); // what is later is no gap
  const { unwritten } = answers.get(slot)?.answer ?? {};
  const lacksRows = unwritten && overlaps(unwritten, span) && lengthOf(unwritten) > lengthOf(span) / PIXELS;
  const moved = isFixed ? null : versionOf([until - lengthOf(span), until], false);
  const fields = [["asset", at], ...spanFields(span)];
  return held(slot, "history.json", fields, [versionOf(span, isFixed), moved, lacksRows && polls], (table) => ({
    ...table,
    span: [span[0], Math.min(span[1], until)],
  }));
}

function latest(at, isBrief) {
  const result = status.results[at];
  if (!result || (status.isBrief && !isBrief)) return undefined;
  return result.status === "blind" ? { result, heard: status.heard[at] } : { result };
}

const service = {
  standing: () => status,

  extent(at) {
    // On the feed's clock, an asset may be in a year of its own.
    const result = status.results[at];
    const isApart = result && result.status !== "blind" && shownNow - seconds(result.time) > DAY_S;
    const last = (isApart ? seconds(result.time) : shownNow) + (plant.clock === "feed" ? LEAST_PERIOD_S : 0);
    const known = answers.get("extent")?.answer?.first ?? null;
    const first = held("extent", "extent.json", [], everyFew(known === null ? 1 : 60))?.first ?? last;
    return [Math.max(Math.min(first, last - 1), last - RANGES_S.all), last];
  },

  moments(places, time, isBrief) {
    const fields = places.map((at) => [isBrief ? "row" : "asset", at]);
    if (String(fields.toSorted()) !== String(watched.toSorted())) wake();
    watched = fields;
    if (time === null || !places.length) return Object.fromEntries(places.map((at) => [at, latest(at, isBrief)]));
    const asked = [["at", time.toFixed(3)], ...places.map((at) => ["asset", at])];
    const isPending = Object.values(answers.get("moments")?.answer ?? {}).some((each) => each.isPending);
    return held("moments", "moment.json", asked, [asked, isPending && everyFew(3)], asMoments) ?? {};
  },

  table: (at, span) => tableOf(`table ${at}`, at, span, isLookingBack()),
  trend: (at) => tableOf(`trend ${at}`, at, service.extent(at), false),

  ledger(at, span) {
    const version = isLookingBack() ? span : [versionOf(span, false)[0], everyFew(5)];
    return held(`ledger ${at}`, "ledger.json", [["asset", at], ...spanFields(span)], version);
  },

  log(at, span, filter) {
    const fields = [...spanFields(span), ["filter", filter.slice(0, 200)], ...(at === null ? [] : [["asset", at]])];
    const version = isLookingBack() ? span : [versionOf(span, false)[0], status.alarmCount, everyFew(5)];
    return held(`log ${at}`, "log.json", fields, [version, filter]);
  },

  showPresent() {
    showRaised(status, service);
    const [refusal] = refusals.values();
    fill(byId("unread"), [refusal && `The history cannot be read: ${refusal}`]);
  },
};

function asMoments(answer) {
  const entries = Object.entries(answer).map(([at, found]) => {
    const result = found.result ?? absence(plant.assets[at], found.time, found.absent);
    return [at, { ...found, result, isChosen: true }];
  });
  return Object.fromEntries(entries);
}

const board = new Board(service);
let isDue = false;

/** Once for all the answers that come together. */
function drawSoon() {
  if (isDue) return;
  isDue = true;
  setTimeout(() => {
    isDue = false;
    board.draw();
  }, 30);
}

async function refresh() {
  const isBrief = watched[0]?.[0] === "row";
  const fresh = await ask("status.json", watched, LOST_AFTER_MS);
  if (fresh.started !== plant.started) return location.reload(); // the plant file may have changed
  [status, heardMs, present.time] = [{ ...fresh, isBrief }, Date.now(), fresh.now];
  if (!isPointing() || shownNow === null) shownNow = status.now ?? Date.now() / 1000;
  for (const [slot, { usedAt, isAsking }] of answers) {
    if (usedAt < polls - 2 && !isAsking && answers.delete(slot)) refusals.delete(slot);
  }
  polls++;
  fill(byId("clock"), [status.now && `${plant.clock === "feed" ? "feed time " : ""}${exactMoment(status.now)}`]);
  const effect = status.flowing ? "Some data is missing" : "No data is coming from the broker";
  showProblem(status.problem && `${effect}: ${status.problem}.`, !status.flowing);
  board.draw();
}

function showProblem(text, stale) {
  fill(byId("banner"), [text && `${text}${stale ? " Nothing below is current." : ""}`]);
  byId("banner").hidden = !text;
  document.body.classList.toggle("stale", stale);
  document.title = stale ? "NOT CURRENT · thermowatch" : "thermowatch";
}

const showLost = () => showProblem(`No contact with the service since ${exactMoment(heardMs / 1000)}.`, true);

// A request that hangs, or a computer that has slept, fails nothing, so the age is watched as well.
function checkAge() {
  if (Date.now() - heardMs > LOST_AFTER_MS) showLost();
}
setInterval(checkAge, 500);
document.addEventListener("visibilitychange", () => {
  checkAge();
  wake();
});

async function poll() {
  for (;;) {
    const woken = new Promise((resolve) => (wake = resolve));
    await refresh().catch((error) => {
      showLost();
      console.warn(error);
    });
    await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, POLL_MS))]);
  }
}
fill(byId("notice"), [plant.notice]);
poll();
