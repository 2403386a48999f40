// Numbers of one unit over time. A row of many results is drawn from its least to its greatest.
import { fill, swatch } from "./dom.js";
import { intervalText, scaleFor } from "./format.js";
import { TimeFigure, bounds, numberAxis, seriesColour, timeAxis, whyEmpty } from "./plot.js";

const PARTS = ["value", "greatest", "low", "high"];

/** A point between two unknowns has no line to show it. */
function lonePoints(plot, series) {
  const column = plot.data[series];
  const lone = [...column.keys()].filter(
    (at) => column[at] !== null && (column[at - 1] ?? column[at + 1] ?? null) === null,
  );
  return lone.length ? lone : null;
}

/** A slim chart may have room for only one round number, which would give no scale. It then gets its two ends. */
function slimTicks(_plot, _axis, low, high, step) {
  const ticks = [];
  for (let at = Math.ceil(low / step); at <= high / step && ticks.length < 10; at++) ticks.push(at * step || 0);
  return ticks.length > 1 ? ticks : [low, high];
}
const slimAxes = () => [
  { ...timeAxis(), size: 6, values: () => [] },
  { ...numberAxis(), space: 12, splits: slimTicks },
];

/** The first value, and any headline value, has its 90% interval shaded. A slim chart has no times under it. */
export function lineChart(asset, title, values, isSlim = false) {
  const colour = (value) => seriesColour(values.indexOf(value));
  const isBanded = (value) => value.headline || value === values[0];
  const line = (value) => ({
    stroke: colour(value),
    width: value === values[0] ? 1.5 : 1.1,
    points: { show: false, filter: lonePoints, size: 3, fill: colour(value) },
  });
  const edge = () => ({ auto: false, width: 0, stroke: "transparent", points: { show: false } });
  const drawn = values.toReversed(); // so that the first lies on top
  let columns, scale;

  const describe = (at) =>
    values.map((value) => {
      const [least, greatest, low, high] = columns.get(value).map((column) => column[at]);
      if (least === null) return `${value.title}: unknown`;
      const from = least === greatest ? "" : `${scale.digits(least)} to `;
      const interval = from || low === null ? "" : `, ${intervalText([low, high].map((end) => scale.digits(end)))}`;
      return `${value.title}: ${from}${scale.text(greatest)}${interval}`;
    });
  const figure = new TimeFigure(isSlim ? "lines.slim" : "lines", title, describe, {
    ...(isSlim && { axes: slimAxes() }),
    series: [{}, ...drawn.flatMap((value) => [line(value), line(value), edge(), edge()])],
    bands: drawn.flatMap((value, at) => [
      { series: [4 * at + 2, 4 * at + 1], fill: `${colour(value)}70` },
      { series: [4 * at + 4, 4 * at + 3], fill: `${colour(value)}28` },
    ]),
  });

  function draw(rows) {
    columns = new Map(values.map((value) => [value, PARTS.map((part) => rows.column(value.name, part))]));
    const lines = values.flatMap((value) => columns.get(value).slice(0, 2));
    const instead = whyEmpty(rows, lines);
    scale = scaleFor(asset, values[0].unit, instead ? 0 : Math.max(...bounds(lines).map(Math.abs)));
    figure.unit.textContent = instead ? "" : scale.label;
    const seen = values.filter((value) => values.length > 1 && !whyEmpty(rows, columns.get(value)));
    fill(
      figure.legend,
      seen.map((value) => swatch(colour(value), value.title)),
    );
    const nothing = rows.times.map(() => null);
    const shown = drawn.flatMap((value) => {
      const isShown = [true, rows.isThinned, isBanded(value), isBanded(value)];
      return columns.get(value).map((column, part) => (isShown[part] ? column.map(scale.convert) : nothing));
    });
    figure.showRows(rows, shown, instead);
  }
  return { figure, values, draw };
}
