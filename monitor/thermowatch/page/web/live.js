// The live page: asks the service again and again, and says so when what it shows is no longer current.
import { showAlarms } from "./alarms.js";
import { Board, showCounts } from "./board.js";
import { byId } from "./dom.js";
import { exactMoment } from "./format.js";
import { plant } from "./plant.js";

const POLL_MS = plant.clock === "feed" ? 1000 : 2000;
const LOST_AFTER_MS = 8000;

let heardMs = Date.now();
let wake = () => {};
const board = new Board(() => wake());

async function ask(path, places) {
  const query = new URLSearchParams(places.map((at) => ["asset", at]));
  const response = await fetch(`${path}?${query}`, { signal: AbortSignal.timeout(LOST_AFTER_MS) });
  if (!response.ok) throw new Error(`${path}: status ${response.status}`);
  return response.json();
}

async function refresh() {
  let status = await ask("status.json", [...board.cards.keys()]);
  if (status.started !== plant.started) return location.reload(); // the plant file may have changed
  const places = board.choose(status.conditions);
  if (places.some((at) => !status.results[at])) status = await ask("status.json", places);

  const cards = board.arrange(places);
  for (const card of cards) {
    const result = status.results[card.at];
    card.update(result, plant.conditions[status.conditions[card.at]], Object.entries(result.bad_signals));
  }
  showCounts(status.conditions);
  showAlarms(status.alarms, status.alarmCount - status.alarms.length, "No alarm is raised.");
  heardMs = Date.now();
  showClock(status.now);
  const effect = status.flowing ? "Some data is missing" : "No data is coming from the broker";
  showProblem(status.problem && `${effect}: ${status.problem}.`, !status.flowing);
  await Promise.all(cards.filter((card) => card.onScreen).map((card) => redraw(card, status.now)));
}

async function redraw(card, now) {
  const silentUntil = card.result.status === "blind" ? now : null;
  const version = silentUntil ?? card.result.time;
  if (card.drawn === version) return;
  const history = await ask("history.json", [card.at]);
  if (card.node.isConnected) card.draw(history, silentUntil);
  card.drawn = version;
}

function showClock(now) {
  byId("clock").textContent = now ? `${plant.clock === "feed" ? "feed time " : ""}${exactMoment(now)}` : "";
}

function showProblem(text, stale) {
  const banner = text ? `${text}${stale ? " Nothing below is current." : ""}` : "";
  if (byId("banner").textContent !== banner) byId("banner").textContent = banner;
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
poll();
