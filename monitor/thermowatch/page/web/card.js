// One asset, laid out from its kind's declaration: in brief for the overview, or whole.
import { address, addressOf } from "./address.js";
import { element, fill, link, pill } from "./dom.js";
import { estimates } from "./estimates.js";
import { badSignalNotes } from "./findings.js";
import { forecastChart } from "./forecast.js";
import { lasting, moment, seconds, words } from "./format.js";
import { cyclesOf, daysOf } from "./ledgers.js";
import { lineChart } from "./lines.js";
import { conditionOf, kindOf, plant } from "./plant.js";
import { heatMap, profileChart } from "./profile.js";
import { Rows } from "./rows.js";
import { inUnits } from "./sentences.js";
import { answerKey, lengthOf, spanIn } from "./span.js";
import { classStrip, conditionStrip } from "./strip.js";
import { headlines, reading, signalNotes, tile, valueTable, whenText } from "./values.js";

const KEYS = "Charts. Arrow keys choose a moment, and with Shift move the span. Plus and minus zoom. Escape goes back.";

function chartOf(asset, [title, values], isSlim) {
  const [first] = values;
  if (first.classes.length) return classStrip(title, first);
  return first.profile ? heatMap(asset, title, first) : lineChart(asset, title, values, isSlim);
}

/** Charts on one time axis, which are drawn again only when something has changed. */
class Stack {
  constructor(asset, charts) {
    Object.assign(this, { asset, charts });
    this.node = element("div.stack", ...charts.map((chart) => chart.figure.node));
  }

  show(table, span, view, marked) {
    const drawn = [table, ...span, address.units];
    if (table && drawn.some((part, at) => part !== this.drawn?.[at])) {
      this.drawn = drawn;
      this.rows = new Rows(this.asset, table, span);
      for (const chart of this.charts) chart.draw(this.rows);
    }
    for (const chart of this.charts) chart.figure.mark(view, marked);
  }
}

export class Card {
  constructor(source, at, isWhole) {
    Object.assign(this, { source, at, isWhole, asset: plant.assets[at], kind: kindOf(plant.assets[at]) });
    this.head = element("header");
    this.tiles = element("div.tiles");
    this.signals = element("div.signals");
    this.thinning = element("p.thinning");
    this.table = element("div");
    this.layOutCharts();
    const side = element("div.side", ...this.ofMoment.map((each) => each.node));
    const details = element("details", element("summary", "All values"), this.table);
    const charts = element("div.charts", this.stack.node, this.ofMoment.length > 0 && side);
    this.node = element("article", this.head, this.tiles, this.signals, charts, details);
    (isWhole ? charts : details).before(this.thinning);
    if (isWhole) this.layOutLongView();
  }

  /** The first chart is the large one, and has the strips under it and the moment beside it. */
  layOutCharts() {
    const { asset, kind, isWhole } = this;
    const all = Object.values(kind.values);
    const declared = kind.charts
      .map(({ title, values }) => [title, values.map((name) => kind.values[name])])
      .filter(([, [first]]) => !first.profile || asset.heights.length);
    const isDrawn = (value) => declared.some(([, values]) => values.includes(value));
    const hasChart = (value) => !(value.text || value.ahead || value.profile || kind.totals.includes(value.name));
    const others = all.filter((value) => isWhole && hasChart(value) && !isDrawn(value));
    const wanted = [...declared, ...others.map((value) => [value.title, [value]])];
    const [main, ...rest] = wanted.filter(([, [first]]) => !first.classes.length);
    const large = main && chartOf(asset, main, false);
    const [strips, small] = [wanted.filter(([, [first]]) => first.classes.length), rest].map((group) =>
      group.map((chart) => chartOf(asset, chart, !isWhole)),
    );
    this.stack = new Stack(asset, [large, ...strips, conditionStrip(), ...small].filter(Boolean));
    Object.assign(this.stack.node, { tabIndex: 0, role: "group", ariaLabel: KEYS });
    this.stack.node.addEventListener("keydown", (event) => answerKey(event, this.view));

    const beside = main?.[1] ?? [];
    this.ofMoment = [
      beside[0]?.profile && profileChart(asset, beside[0], kind.band, large),
      beside.length > 1 && estimates(asset, beside),
      ...all.map((value) => isWhole && value.ahead && asset.hours.length > 0 && forecastChart(asset, value)),
    ].filter(Boolean);
  }

  layOutLongView() {
    const { asset, kind } = this;
    for (const chart of this.stack.charts) chart.now = chart.figure.caption.appendChild(element("span.then"));
    const slow = [...kind.band.slice(1), ...kind.health].map((name) => kind.values[name]);
    this.trend = new Stack(
      asset,
      slow.map((value) => lineChart(asset, value.title, [value])),
    );
    const heading = element("h3", "Long trend", element("small", " of all that is kept, with the span marked"));
    this.long = element("section.trend", heading, this.trend.node);
    this.long.hidden = !slow.length;
    [this.days, this.cycles] = [element("section.days"), element("section.cycles")];
    this.node.append(this.long, element("div.ledgers", this.days, this.cycles));
  }

  /** `shown` is its moment, if that has come. `standing` is its condition where no moment has been chosen. */
  update(shown, standing) {
    const { source, at, asset } = this;
    const extent = source.extent(at);
    const span = spanIn(extent);
    const condition = !shown?.isChosen ? standing : shown.absent ? null : conditionOf(shown.result);
    const isOfRun = plant.run && !shown.isChosen;
    this.node.className = `${condition ?? ""} ${this.isWhole ? "whole" : "brief"} ${shown ? "" : "awaited"}`;
    fill(this.head, [
      element("h2", this.isWhole ? asset.name : link(addressOf({ asset: at }), asset.name)),
      element("span.kind", asset.name !== asset.kind && words(asset.kind)),
      element("time", isOfRun && !("heard" in shown) && "last result ", shown && whenText(shown)),
      element("span.verdict", isOfRun && element("small", "worst of the run "), condition && pill(condition)),
    ]);
    if (shown) this.showValues(shown);

    const marked = address.at === null ? null : shown?.everyS ? seconds(shown.result.time) : address.at;
    this.view = { span, extent, step: shown?.everyS ?? asset.period };
    this.stack.show(source.table(at, span), span, this.view, marked === null ? null : [marked, marked]);
    if (shown) this.showMoment(shown);
    fill(this.thinning, [this.aboutThinning(shown)]);
    if (this.isWhole) this.showLongView(span, extent);
  }

  showValues({ result, isChosen }) {
    const { asset, at } = this;
    fill(
      this.tiles,
      headlines(asset).map((value) => tile(asset, value, result)),
    );
    const raised = (isChosen ? result.alarms : []).map(({ name, severity, message }) =>
      element(`p.raised.${severity}`, element("b", words(name)), `: ${inUnits(asset, message)}`),
    );
    const signals = plant.run && !isChosen ? badSignalNotes(at) : signalNotes(asset, result.bad_signals);
    fill(this.signals, [...raised, ...signals]);
    fill(this.table, [valueTable(asset, result)]);
    for (const { now, values } of this.stack.charts) {
      if (!now || values.length !== 1) continue;
      const { figure, unit, note, known } = reading(asset, values[0], result);
      fill(now, [known && `${figure} ${unit}`.trim(), element("small", known && note ? `, ${note}` : note)]);
    }
  }

  /** Most polls bring the same result again. The profile keeps to the range of the rows, so it follows those too. */
  showMoment(shown) {
    const drawn = JSON.stringify([shown, address.units]);
    if (drawn === this.momentDrawn && this.stack.rows === this.rowsDrawn) return;
    [this.momentDrawn, this.rowsDrawn] = [drawn, this.stack.rows];
    for (const each of this.ofMoment) each.update(shown);
  }

  aboutThinning(shown) {
    const { rows } = this.stack;
    const points = rows?.isThinned
      ? `A point is the least and the greatest of up to ${lasting(rows.step)}.`
      : "A point is one result.";
    if (!shown?.everyS || !shown.isChosen) return points;
    const kept = `This report holds one result in every ${lasting(shown.everyS)}, and those that raised its alarms.`;
    return `${points} ${kept} The values are those of the nearest, at ${moment(shown.result.time)}.`;
  }

  showLongView(span, extent) {
    const { source, at, asset, kind } = this;
    const isAll = lengthOf(span) > 0.95 * lengthOf(extent);
    if (!this.long.hidden) this.trend.show(source.trend(at), extent, this.view, isAll ? null : span);
    const ledger = source.ledger(at, span);
    if (ledger && kind.totals.length) fill(this.days, daysOf(asset, ledger.days));
    if (ledger && kind.cycles) fill(this.cycles, cyclesOf(asset, ledger));
  }

  close() {
    for (const each of [...this.stack.charts, ...(this.trend?.charts ?? []), ...this.ofMoment]) each.figure?.close();
    this.node.remove();
  }
}
