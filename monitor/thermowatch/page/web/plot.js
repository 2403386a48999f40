// What all charts share: the frame round a uPlot, its axes and its size.
import { DAY_S } from "./address.js";
import { element, styled, themeColour } from "./dom.js";
import { moment } from "./format.js";
import { aboutGap, rowAt } from "./rows.js";
import { answerPointer, lengthOf } from "./span.js";

// These show on paper as well as on the dark page.
const SERIES_COLOURS = ["#3fa2f2", "#ec9240", "#3dbb8a", "#b485ea", "#e872a0", "#b5b53f", "#8b9aaf"];
export const seriesColour = (at) => SERIES_COLOURS[at % SERIES_COLOURS.length];
export const AXIS_WIDTH = 52;
export const RIGHT_MARGIN = 24;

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
    stroke: () => themeColour("quiet"),
    font: "11px system-ui, sans-serif",
    grid: { stroke: () => themeColour("grid"), width: 1 },
    ticks: { show: false },
    gap: 4,
    ...more,
  };
}

const TICK = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 5 });
const LARGE_TICK = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4, notation: "engineering" });

/** A million is not written as M, which is a thousand in US trade. */
export const tickLabels = (_plot, ticks) =>
  ticks.map((tick) => (Math.abs(tick) < 1e6 ? TICK : LARGE_TICK).format(tick).toLowerCase());

export const timeAxis = () => axis({ size: 20, space: 62, values: timeLabels });
export const numberAxis = () => axis({ size: AXIS_WIDTH, space: 18, values: tickLabels });

export function bounds(columns) {
  let [low, high] = [Infinity, -Infinity];
  for (const column of columns) {
    for (const number of column) {
      if (number !== null && number < low) low = number;
      if (number !== null && number > high) high = number;
    }
  }
  return [low, high];
}

/** A captioned uPlot that is made when it is first drawn, and follows the size of its box. */
export class Figure {
  constructor(className, title, options) {
    this.unit = element("span.unit");
    this.legend = element("span.legend");
    this.box = element("div.plot");
    this.caption = element("figcaption", element("b", title), this.unit, this.legend);
    this.node = element(`figure.${className}`, this.caption, this.box);
    this.options = { legend: { show: false }, padding: [6, RIGHT_MARGIN, 0, 0], cursor: { show: false }, ...options };
    this.resizer = new ResizeObserver(() => this.fit());
    this.resizer.observe(this.box);
  }

  size() {
    return { width: this.box.clientWidth, height: this.box.clientHeight };
  }

  fit() {
    const { plot } = this;
    const size = plot && this.size();
    if (size?.width && (size.width !== plot.width || size.height !== plot.height)) plot.setSize(size);
  }

  /** `instead` is said in place of a chart that would be empty. It is drawn at once, as a printer will not wait. */
  show(data, instead) {
    this.box.dataset.instead = instead ?? "";
    if (instead) return;
    const size = this.size();
    this.plot ??= new uPlot({ ...size, ...this.options }, data, this.box);
    this.plot.batch(() => {
      this.plot.setSize(size);
      this.plot.setData(data);
    });
  }

  close() {
    this.resizer.disconnect();
    this.plot?.destroy();
  }
}

/** A figure over time. `describe` gives the lines that tell of a row, by its place. */
export class TimeFigure extends Figure {
  constructor(className, title, describe, options) {
    super(className, title, {
      cursor: { x: false, y: false, points: { show: false }, drag: { x: false }, bind: { dblclick: () => null } },
      axes: [timeAxis(), numberAxis()],
      ...options,
      scales: { ...options.scales, x: { range: () => this.rows.span } },
      hooks: { ...options.hooks, init: [(plot) => this.equip(plot)], setCursor: [(plot) => this.tell(plot)] },
    });
    this.describe = describe;
    this.readout = this.node.appendChild(element("span.readout"));
    this.marker = element("div.chosen");
  }

  equip(plot) {
    plot.over.append(element("div.hovered"), this.marker);
    answerPointer(plot, () => this.view);
  }

  tell(plot) {
    const time = plot.posToVal(plot.cursor.left, "x");
    const row = plot.cursor.left >= 0 && rowAt(this.rows.all, time);
    // The charts of one axis stand in one box, and take their hairline from it.
    this.node.parentElement?.style.setProperty("--hovered", `${plot.cursor.left}px`);
    if (!row) return this.readout.replaceChildren();
    const when = this.rows.isLong(row) ? `${moment(row.from)} to ${moment(row.to)}` : moment(row.from);
    const lines =
      row.at === null ? [moment(time), aboutGap(row)] : [when, ...this.describe(this.rows.all.indexOf(row), plot)];
    this.readout.textContent = lines.join("\n");
  }

  showRows(rows, columns, instead) {
    this.rows = rows;
    this.show([rows.times, ...columns], instead);
  }

  /** Marks a moment, or a span. */
  mark(view, marked) {
    this.view = view;
    this.marker.hidden = !marked || !this.rows;
    if (this.marker.hidden) return;
    const percent = (length) => `${(100 * length) / lengthOf(this.rows.span)}%`;
    styled(this.marker, { left: percent(marked[0] - this.rows.span[0]), width: percent(lengthOf(marked)) });
  }
}

/** Why there is nothing to draw, if there is nothing. */
export function whyEmpty(rows, columns) {
  if (columns.some((column) => column.some((number) => number !== null))) return null;
  return rows.all.some((row) => row.at !== null) ? "unknown throughout this span" : "no data in this span";
}

/** For a chart that paints itself in a `draw` hook: a series that only gives uPlot the times. */
export const undrawn = () => [{}, { paths: () => null, points: { show: false } }];

export function clipped(plot, paint) {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  paint(ctx, bbox);
  ctx.restore();
}
