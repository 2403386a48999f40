// The report of a replay: the same cards, drawn from the run that the document carries.
import { showAlarms } from "./alarms.js";
import { Board, showCounts } from "./board.js";
import { byId } from "./dom.js";
import { exactMoment, moment } from "./format.js";
import { plant } from "./plant.js";

const { run } = plant;
const board = new Board(render);

function render() {
  for (const card of board.arrange(board.choose(run.conditions))) {
    const badSignals = run.badSignals[card.at].map(({ field, why, first, last, count }) => [
      field,
      `${why}; bad in ${count.toLocaleString("en-US")} of the results from ${moment(first)} to ${moment(last)}`,
    ]);
    card.update(run.results[card.at], plant.conditions[run.conditions[card.at]], badSignals);
    if (card.onScreen && card.result && !card.drawn) {
      card.draw(run.histories[card.at], run.span[1]);
      card.drawn = true;
    }
  }
}

document.title = "thermowatch replay";
document.body.classList.add("report");
byId("banner").hidden = false;
byId("banner").textContent =
  "A replay, not the live plant. Each asset shows its last values and its worst condition. " +
  "Drag across a chart to zoom in, and double-click to zoom out.";
byId("clock").textContent = run.span[0] === null ? "no results" : run.span.map(exactMoment).join(" to ");
showCounts(run.conditions);
showAlarms(run.alarms, run.alarmCount - run.alarms.length, "No alarm fired.");
render();
