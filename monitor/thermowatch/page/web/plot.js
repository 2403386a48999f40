// What all charts share: the frame round a uPlot, its axes and its size.
import { element, themeColour } from "./dom.js";
import { moment } from "./format.js";
import { plant } from "./plant.js";

export const SERIES_COLOURS = ["#58b6ff", "#f2a65a", "#6fd6a8", "#c79bf2", "#f28bb0", "#d4d46a", "#9aa9bd"];
export const AXIS_WIDTH = 44;
export const RIGHT_MARGIN = 16;

const DAY_S = 86400;
// The label for ticks that are at least this far apart.
const TIME_LABELS = [
  [28 * DAY_S, "{MMM} {YYYY}"],
  [DAY_S, "{D} {MMM}"],
  [60, "{HH}:{mm}"],
  [0, "{HH}:{mm}:{ss}"],
].map(([apart, label]) => [apart, uPlot.fmtDate(label)]);
const dayLabel = uPlot.fmtDate("{D} {MMM}");

function timeLabels(_plot, ticks, _axis, _space, apart) {
  const [, label] = TIME_LABELS.find(([least]) => apart >= least);
  return ticks.map((tick) => {
    const date = new Date(tick * 1000);
    return apart < DAY_S && date.toTimeString().startsWith("00:00:00") ? dayLabel(date) : label(date);
  });
}

export function axis(more) {
  return {
    stroke: themeColour("quiet"),
    font: "11px system-ui, sans-serif",
    grid: { stroke: themeColour("grid"), width: 1 },
    ticks: { show: false },
    gap: 4,
    ...more,
  };
}

const TICK = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 5 });
const LARGE_TICK = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4, notation: "compact" });
export const tickLabels = (_plot, ticks) =>
  ticks.map((tick) => (Math.abs(tick) < 1e4 ? TICK : LARGE_TICK).format(tick));

export const timeAxis = () => axis({ size: 20, space: 62, values: timeLabels });
export const numberAxis = () => axis({ size: AXIS_WIDTH, space: 22, values: tickLabels });

export function extent(columns) {
  let [low, high] = [Infinity, -Infinity];
  for (const column of columns) {
    for (const number of column) {
      if (number !== null) [low, high] = [Math.min(low, number), Math.max(high, number)];
    }
  }
  return [low, high];
}

/** A captioned uPlot that is made when it is first drawn, and follows the size of its box. */
export class Figure {
  constructor(className, title, options) {
    this.unit = element("span.unit");
    this.legend = element("span.legend");
    this.readout = element("span.readout");
    this.box = element("div.plot");
    const caption = element("figcaption", element("b", title), this.unit, this.legend);
    this.node = element(`figure.${className}`, caption, this.box, this.readout);
    this.options = { legend: { show: false }, padding: [6, RIGHT_MARGIN, 0, 0], ...options };
    this.resizer = new ResizeObserver(() => this.plot?.setSize(this.size()));
    this.resizer.observe(this.box);
  }

  size() {
    return { width: this.box.clientWidth, height: this.box.clientHeight };
  }

  /** `instead` is said in place of a chart that would be empty. */
  show(data, instead) {
    this.box.dataset.instead = instead ?? "";
    if (this.plot) this.plot.setData(data);
    else this.plot = new uPlot({ ...this.size(), ...this.options }, data, this.box);
  }

  close() {
    this.resizer.disconnect();
    this.plot?.destroy();
  }
}

/** A figure over time. Those of one asset share their cursor and, in a report, their zoom. */
export function timeFigure(className, title, asset, describe, options) {
  const tell = (plot) => {
    const at = plot.cursor.idx;
    figure.readout.textContent = at === null ? "" : [moment(plot.data[0][at]), ...describe(at, plot)].join("\n");
  };
  const figure = new Figure(className, title, {
    cursor: { y: false, points: { show: false }, drag: { x: Boolean(plant.run) }, sync: { key: asset.name } },
    axes: [timeAxis(), numberAxis()],
    ...options,
    hooks: { ...options.hooks, setCursor: [tell] },
  });
  return figure;
}

/** Why there is nothing to draw, if there is nothing. */
export function whyEmpty(history, columns, reason) {
  if (history.times.length < 2) return plant.run ? "too few results to draw" : "waiting for results";
  return columns.some((column) => column.some((number) => number !== null)) ? null : (reason ?? "unknown");
}

/** For a chart that paints itself in a `draw` hook: a series that only gives uPlot the times. */
export const UNDRAWN = [{}, { paths: () => null, points: { show: false } }];

export function clipped(plot, paint) {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  paint(ctx, bbox);
  ctx.restore();
}
