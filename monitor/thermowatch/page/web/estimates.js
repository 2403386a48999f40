// Several estimates of one quantity side by side, each a bar with its 90% interval.
import { element, fill, styled, swatch, titled } from "./dom.js";
import { bounds, seriesColour } from "./plot.js";
import { reading } from "./values.js";

export function estimates(asset, values) {
  const node = element("div.now.estimates");

  function update({ result }) {
    const ends = values.map(({ name }) => [0, result.values[name] ?? null, ...(result.intervals[name] ?? [])]);
    const [low, high] = bounds(ends);
    const percent = (size) => `${((100 * size) / (high - low || 1)).toFixed(1)}%`;
    const span = (selector, a, b, style) =>
      styled(element(selector), { left: percent(Math.min(a, b) - low), width: percent(Math.abs(b - a)), ...style });

    fill(
      node,
      values.map((value, at) => {
        const { figure, unit, note, known } = reading(asset, value, result);
        const interval = result.intervals[value.name];
        const bar = known && span("i.bar", 0, result.values[value.name], { background: seriesColour(at) });
        return titled(
          element(
            "div.estimate",
            swatch(seriesColour(at), value.title),
            element("b", `${figure} ${unit}`),
            known ? element("div.track", bar, interval && span("i.whisker", ...interval)) : element("small", note),
          ),
          note,
        );
      }),
    );
  }
  return { node, update };
}
