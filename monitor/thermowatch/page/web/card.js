// One asset: its headline values, its bad signals and its charts, laid out from its kind's declaration.
import { element, fill, titled } from "./dom.js";
import { estimates } from "./estimates.js";
import { lasting, moment, reading, words } from "./format.js";
import { lineChart } from "./lines.js";
import { plant } from "./plant.js";
import { heatMap, profileChart } from "./profile.js";
import { classStrip, conditionStrip } from "./strip.js";

export class Card {
  constructor(at) {
    this.at = at;
    this.asset = plant.assets[at];
    this.kind = plant.kinds[this.asset.kind];
    this.onScreen = false;
    this.charts = [];
    this.head = element("header");
    this.tiles = element("div.tiles");
    this.signals = element("div.signals");
    this.table = element("tbody");
    this.thinning = element("span.thinning");
    this.details = element("details", element("summary", "All values", this.thinning), element("table", this.table));
    this.node = element("article", this.head, this.tiles, this.signals, this.layOutCharts(), this.details);
  }

  /** The first chart is the large one, with the present beside it. Classes go under it, and the rest in a row. */
  layOutCharts() {
    const { asset, kind } = this;
    const [grid, strips, small] = [element("div.charts"), element("div.strips"), element("div.small")];
    const add = (parent, chart) => {
      this.charts.push(chart);
      parent.append(chart.figure.node);
    };
    for (const { title, values: names } of kind.charts) {
      const values = names.map((name) => kind.values[name]);
      const [first] = values;
      if (first.classes.length) {
        add(strips, classStrip(asset, title, first));
      } else if (first.profile) {
        if (!asset.heights.length) continue;
        add(grid, heatMap(asset, title, first));
        add(grid, profileChart(asset, first, kind.band));
      } else if (grid.children.length) {
        add(small, lineChart(asset, title, values, { legend: true }));
      } else {
        add(grid, lineChart(asset, title, values, { legend: false }));
        if (values.length > 1) grid.append((this.estimates = estimates(values)).node);
      }
    }
    add(strips, conditionStrip(asset));
    grid.append(strips, small);
    return grid;
  }

  /** `result` is null for an asset that a replay never heard. `badSignals` is a list of [field, why]. */
  update(result, condition, badSignals) {
    this.result = result;
    this.node.className = condition;
    fill(this.head, [
      element("h2", this.asset.name),
      element("span.kind", this.asset.name !== this.asset.kind && words(this.asset.kind)),
      element("time", result ? `${plant.run ? "last result " : ""}${moment(result.time)}` : "no data"),
      element(`span.pill.${condition}`, condition),
    ]);
    if (!result) return;
    const values = Object.values(this.kind.values).filter((value) => !value.profile && !value.ahead);
    fill(
      this.tiles,
      values.filter((value) => value.headline).map((value) => tile(value, result)),
    );
    fill(this.signals, signalNotes(badSignals));
    fill(
      this.table,
      values.map((value) => tableRow(value, result)),
    );
    this.estimates?.update(result);
  }

  /** The charts run on to `until`, so that the last line of a silent asset does not end at "now". */
  draw(history, until) {
    if (until > history.times.at(-1) + 2 * history.step) addSilence(history, until);
    this.thinning.textContent = `a point every ${lasting(history.step)}`;
    for (const chart of this.charts) chart.draw(history, this.result);
  }

  close() {
    for (const chart of this.charts) chart.figure.close();
    this.node.remove();
  }
}

function addSilence(history, until) {
  history.times.push(history.times.at(-1) + history.step, until);
  const columns = [history.conditions, ...Object.values(history.values), ...Object.values(history.intervals)];
  for (const column of columns.flatMap((each) => (Array.isArray(each[0]) ? each : [each]))) column.push(null, null);
}

function tile(value, result) {
  const { figure, unit, note, known } = reading(value, result);
  return element(
    `div.tile.${!known ? "unknown" : value.classes.length || value.text ? "word" : "number"}`,
    titled(element("span", value.title), value.help),
    element("div.figure", element("b", figure), unit && element("span.unit", unit)),
    titled(element("small", note), known && note ? "90% interval" : note),
  );
}

function tableRow(value, result) {
  const { figure, unit, note } = reading(value, result);
  return element(
    "tr",
    titled(element("th", value.title), value.help),
    element("td", `${figure} ${unit}`),
    element("td", note),
  );
}

/** Fields with one reason share a note, since a silent gateway takes all of them at once. */
function signalNotes(badSignals) {
  const byReason = new Map();
  for (const [field, why] of badSignals) byReason.set(why, [...(byReason.get(why) ?? []), field]);
  return [...byReason].map(([why, fields]) => element("p", element("b", fields.join(", ")), `: ${why}`));
}
