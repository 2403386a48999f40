// Numbers of one unit over time. A headline value has its 90% interval shaded.
import { fill, swatch } from "./dom.js";
import { scaleFor } from "./format.js";
import { SERIES_COLOURS, extent, timeFigure, whyEmpty } from "./plot.js";

export const seriesColour = (at) => SERIES_COLOURS[at % SERIES_COLOURS.length];

/** A point between two unknowns has no line to show it. */
function lonePoints(plot, series) {
  const column = plot.data[series];
  const lone = [...column.keys()].filter(
    (at) => column[at] !== null && (column[at - 1] ?? column[at + 1] ?? null) === null,
  );
  return lone.length ? lone : null;
}

export function lineChart(asset, title, values, { legend }) {
  const banded = values.filter((value) => value.headline);
  const colour = (value) => seriesColour(values.indexOf(value));
  const line = (value) => ({
    stroke: colour(value),
    width: value === values[0] ? 1.75 : 1.25,
    points: { show: false, filter: lonePoints, size: 3, fill: colour(value) },
  });
  const edge = { auto: false, width: 0, stroke: "transparent", points: { show: false } };
  const firstEdge = 1 + values.length;
  let columns, scale;

  const describe = (at) =>
    values.map(
      (value, place) => `${value.title}: ${columns[place][at] === null ? "unknown" : scale.text(columns[place][at])}`,
    );
  // Drawn last to first, so that the first lies on top.
  const figure = timeFigure("lines", title, asset, describe, {
    series: [{}, ...values.toReversed().map(line), ...banded.flatMap(() => [{ ...edge }, { ...edge }])],
    bands: banded.map((value, at) => ({
      series: [firstEdge + 2 * at + 1, firstEdge + 2 * at],
      fill: `${colour(value)}24`,
    })),
  });
  if (legend && values.length > 1)
    fill(
      figure.legend,
      values.map((value) => swatch(colour(value), value.title)),
    );

  function draw(history, result) {
    columns = values.map((value) => history.values[value.name]);
    const instead = whyEmpty(history, columns, result.unknown[values[0].name]);
    scale = scaleFor(values[0].unit, instead ? 0 : Math.max(...extent(columns).map(Math.abs)));
    figure.unit.textContent = scale.label;
    const edges = banded.flatMap((value) => history.intervals[value.name]);
    figure.show(
      [history.times, ...[...columns.toReversed(), ...edges].map((column) => column.map(scale.convert))],
      instead,
    );
  }
  return { figure, draw };
}
