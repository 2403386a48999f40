// A value by height: a heat map over time, and beside it the profile of one moment, with its band.
import { element, fill, styled, themeColour } from "./dom.js";
import { scaleFor, words } from "./format.js";
import { Figure, TimeFigure, axis, bounds, clipped, numberAxis, tickLabels, undrawn, whyEmpty } from "./plot.js";
import { inUnits } from "./sentences.js";

const COLD_TO_WARM = [
  [24, 62, 140],
  [52, 140, 205],
  [205, 226, 232],
  [243, 170, 96],
  [200, 72, 48],
];
const SHADE_BYTES = Array.from({ length: 256 }, (_, shade) => {
  const place = (shade / 256) * (COLD_TO_WARM.length - 1);
  const [under, over] = COLD_TO_WARM.slice(Math.floor(place));
  return [...under.map((part, at) => Math.round(part + (over[at] - part) * (place % 1))), 255];
});
const SHADES = new Uint32Array(Uint8Array.from(SHADE_BYTES.flat()).buffer); // as whole pixels
const shadeOf = (number, low, high) =>
  SHADES[Math.max(0, Math.min(255, Math.floor((256 * (number - low)) / (high - low))))];
const widened = ([low, high]) => (high - low >= 1 ? [low, high] : [(low + high - 1) / 2, (low + high + 1) / 2]);

/** Heights in rising order and in the reader's unit, with a way to read between them. */
function levelsOf(asset, given) {
  const length = scaleFor(asset, "meters");
  const order = [...given.keys()].sort((a, b) => given[a] - given[b]);
  const heights = order.map((at) => length.convert(given[at]));
  function between(height) {
    const under = Math.max(
      heights.findLastIndex((each) => each <= height),
      0,
    );
    const over = Math.min(under + 1, heights.length - 1);
    const part = Math.max(0, (height - heights[under]) / (heights[over] - heights[under] || Infinity));
    return (columns, at) => columns[order[under]][at] * (1 - part) + columns[order[over]][at] * part;
  }
  return { length, order, heights, between, range: widened([heights[0], heights.at(-1)]) };
}

/** What was both warm and cold within one row is striped, since the colour between would say that it was mixed. */
export function heatMap(asset, title, value) {
  let levels, scale, least, greatest, range;
  const isStriped = (low, high) => high - low > (range[1] - range[0]) / 2;

  function paint(plot) {
    const [left, top, width, height] = ["left", "top", "width", "height"].map((side) => Math.round(plot.bbox[side]));
    if (width < 1 || height < 1) return;
    const image = new ImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    const readers = Array.from({ length: height }, (_, y) => levels.between(plot.posToVal(top + y + 0.5, "y", true)));
    const rows = figure.rows.all;
    for (let x = 0, at = 0; x < width; x++) {
      const time = plot.posToVal(left + x + 0.5, "x", true);
      while (rows[at]?.to <= time) at++;
      if (!(rows[at]?.from <= time) || least[0][at] === null) continue;
      for (let y = 0; y < height; y++) {
        const low = readers[y](least, at);
        const high = readers[y](greatest, at);
        const shown = !isStriped(low, high) ? (low + high) / 2 : (x + y) & 4 ? low : high;
        pixels[y * width + x] = shadeOf(shown, range[0], range[1]);
      }
    }
    plot.ctx.putImageData(image, left, top);
  }
  function describe(at, plot) {
    if (least[0][at] === null) return ["unknown"];
    const height = plot.posToVal(plot.cursor.top, "y");
    const ends = new Set([least, greatest].map((columns) => scale.digits(levels.between(height)(columns, at))));
    return [`${[...ends].join(" to ")} ${scale.label} at ${height.toFixed(1)} ${levels.length.label}`];
  }
  const figure = new TimeFigure("heat", title, describe, {
    series: undrawn(),
    scales: { y: { range: () => levels.range } },
    hooks: { draw: [paint] },
  });

  function draw(rows) {
    [levels, scale] = [levelsOf(asset, asset.heights), scaleFor(asset, value.unit)];
    [least, greatest] = ["value", "greatest"].map((part) =>
      asset.heights.map((_, level) => rows.column(value.name, part, level)),
    );
    range = widened(bounds([...least, ...greatest]));
    const instead = whyEmpty(rows, least);
    const colours = COLD_TO_WARM.map((colour) => `rgb(${colour})`);
    const key = styled(element("i.colours"), { background: `linear-gradient(to right, ${colours})` });
    figure.unit.textContent = `in ${levels.length.label}`;
    const hasStripes = least.some((column, level) => column.some((low, at) => isStriped(low, greatest[level][at])));
    fill(figure.legend, [
      !instead && element("span.key", scale.digits(range[0]), key, scale.text(range[1])),
      hasStripes && element("span", "striped: both warm and cold within one point"),
    ]);
    figure.showRows(rows, [least[0]], instead);
  }
  return { figure, values: [], draw, range: () => (range?.every(Number.isFinite) ? range : []) };
}

/** `band` names the values that are the band's middle and thickness. It keeps to the range of the heat `map`. */
export function profileChart(asset, value, band, map) {
  let levels, scale, values, range;

  function paintBand(plot, ctx, box) {
    const [middle, thickness] = band.map((name) => values[name]);
    if (!thickness || middle === null) return;
    const [top, bottom] = [1, -1].map((side) =>
      plot.valToPos(levels.length.convert(middle + (side * thickness) / 2), "y", true),
    );
    ctx.fillStyle = "#8896a840";
    ctx.fillRect(box.left, top, box.width, bottom - top);
    const below = top - box.top < box.height / 2;
    Object.assign(ctx, { fillStyle: themeColour("text"), font: `${11 * uPlot.pxRatio}px system-ui, sans-serif` });
    Object.assign(ctx, { textAlign: below ? "right" : "left", textBaseline: below ? "top" : "bottom" });
    const label = words(band[0].replace("_height_meters", ""));
    ctx.fillText(label, below ? box.left + box.width : box.left, below ? bottom + 3 : top - 3);
  }
  const padded = () => {
    const [low, high] = range.map(scale.convert);
    return [low - (high - low) / 20, high + (high - low) / 20];
  };
  const line = { scale: "x", stroke: () => themeColour("text"), width: 2, points: { show: true, size: 4 } };
  // uPlot wants its first column in order, so that is the height, on a scale that is turned upright.
  const figure = new Figure("now.profile", value.title, {
    series: [{ scale: "y" }, line],
    scales: {
      y: { time: false, ori: 1, dir: 1, range: () => levels.range },
      x: { time: false, ori: 0, range: padded },
    },
    axes: [
      { ...numberAxis(), scale: "y", side: 3, size: 30 },
      axis({ scale: "x", side: 2, size: 20, space: 30, values: tickLabels }),
    ],
    hooks: { draw: [(plot) => clipped(plot, (ctx, box) => paintBand(plot, ctx, box))] },
  });

  function update({ result, heights = asset.heights }) {
    const profile = result.values[value.name];
    [levels, scale, values] = [levelsOf(asset, heights), scaleFor(asset, value.unit), result.values];
    figure.unit.textContent = `${scale.label} by height in ${levels.length.label}`;
    if (!profile) return figure.show(null, inUnits(asset, result.unknown[value.name] ?? "unknown"));
    range = widened(bounds([map.range(), profile]));
    figure.show([levels.heights, levels.order.map((at) => scale.convert(profile[at]))]);
  }
  return { node: figure.node, figure, update };
}
