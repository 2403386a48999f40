// What one result expects of the hours after it, with its 90% interval.
import { element, fill } from "./dom.js";
import { intervalText, scaleFor } from "./format.js";
import { Figure, axis, numberAxis, seriesColour } from "./plot.js";
import { inUnits } from "./sentences.js";
import { kindOf } from "./plant.js";

/** A forecast named `forecast_X` starts from the value X. */
export function forecastChart(asset, value) {
  const subject = kindOf(asset).values[value.name.replace(/^forecast_/, "")];
  const title = subject && subject !== value ? `${value.title}: ${subject.title.toLowerCase()}` : value.title;
  const edge = () => ({ width: 0, stroke: "transparent", points: { show: false } });
  const figure = new Figure("now.forecast", title, {
    series: [{}, { stroke: seriesColour(0), width: 1.5, dash: [5, 3], points: { show: true } }, edge(), edge()],
    bands: [{ series: [3, 2], fill: `${seriesColour(0)}28` }],
    scales: { x: { time: false } },
    axes: [axis({ size: 20, space: 40, values: (_plot, ticks) => ticks.map((hours) => `+${hours} h`) }), numberAxis()],
  });
  const figures = figure.node.appendChild(element("div.ahead"));

  function update({ result, hours = asset.hours }) {
    const [expected, scale] = [result.values[value.name], scaleFor(asset, value.unit)];
    const [lows, highs] = result.intervals[value.name] ?? [[], []];
    const points = (expected ?? []).map((number, at) => [hours[at], number, lows[at] ?? null, highs[at] ?? null]);
    points.sort((a, b) => a[0] - b[0]);
    fill(
      figures,
      points.map(([ahead, number, low, high]) => {
        const interval = low === null ? "" : ` ${intervalText([low, high].map((end) => scale.digits(end)))}`;
        return element("p", `In ${ahead} h: ${scale.text(number)}`, element("small", interval && `,${interval}`));
      }),
    );
    figure.unit.textContent = scale.label;
    if (!points.length) return figure.show(null, inUnits(asset, result.unknown[value.name] ?? "unknown"));
    const start = result.values[subject?.name];
    if (typeof start === "number") points.unshift([0, start, ...(result.intervals[subject.name] ?? [start, start])]);
    figure.show([0, 1, 2, 3].map((part) => points.map((point) => (part ? scale.convert(point[part]) : point[0]))));
  }
  return { node: figure.node, figure, update };
}
