// A value by height: a heat map over time, and beside it the profile now, with its band.
import { themeColour } from "./dom.js";
import { scaleFor, words } from "./format.js";
import { Figure, UNDRAWN, axis, clipped, extent, numberAxis, tickLabels, timeFigure, whyEmpty } from "./plot.js";

const COLD_TO_WARM = [
  [24, 62, 140],
  [52, 140, 205],
  [205, 226, 232],
  [243, 170, 96],
  [200, 72, 48],
];
const SHADES = Array.from({ length: 256 }, (_, shade) => {
  const place = (shade / 256) * (COLD_TO_WARM.length - 1);
  const [under, over] = COLD_TO_WARM.slice(Math.floor(place));
  return under.map((part, at) => Math.round(part + (over[at] - part) * (place % 1)));
});
const shadeOf = (number, [low, high]) =>
  SHADES[Math.max(0, Math.min(255, Math.floor((256 * (number - low)) / (high - low))))];

/** An asset's heights in rising order and in the reader's unit, with a way to read between them. */
function levelsOf(asset) {
  const length = scaleFor("meters");
  const order = [...asset.heights.keys()].sort((a, b) => asset.heights[a] - asset.heights[b]);
  const heights = order.map((at) => length.convert(asset.heights[at]));
  function between(height) {
    const under = Math.max(
      heights.findLastIndex((each) => each <= height),
      0,
    );
    const over = Math.min(under + 1, heights.length - 1);
    const share = Math.max(0, (height - heights[under]) / (heights[over] - heights[under] || Infinity));
    return (columns, at) => columns[order[under]][at] * (1 - share) + columns[order[over]][at] * share;
  }
  return { length, order, heights, between, range: widened([heights[0], heights.at(-1)]) };
}

const widened = ([low, high]) => (high - low >= 1 ? [low, high] : [(low + high - 1) / 2, (low + high + 1) / 2]);
const colourRange = (columns) => widened(extent(columns));

export function heatMap(asset, title, value) {
  const levels = levelsOf(asset);
  const scale = scaleFor(value.unit);
  let columns, range;

  function paint(plot) {
    const [left, top, width, height] = ["left", "top", "width", "height"].map((side) => Math.round(plot.bbox[side]));
    if (width < 1 || height < 1 || !plot.data[0].length) return;
    const image = new ImageData(width, height);
    const rows = Array.from({ length: height }, (_, y) => levels.between(plot.posToVal(top + y + 0.5, "y", true)));
    const times = plot.data[0];
    for (let x = 0, at = 0; x < width; x++) {
      const time = plot.posToVal(left + x + 0.5, "x", true);
      while (times[at + 1] <= time) at++;
      if (columns[0][at] === null) continue;
      rows.forEach((read, y) => {
        const pixel = 4 * (y * width + x);
        image.data.set(shadeOf(read(columns, at), range), pixel);
        image.data[pixel + 3] = 255;
      });
    }
    plot.ctx.putImageData(image, left, top);
  }
  function describe(at, plot) {
    if (columns[0][at] === null) return ["unknown"];
    const height = plot.posToVal(plot.cursor.top, "y");
    return [`${scale.text(levels.between(height)(columns, at))} at ${height.toFixed(1)} ${levels.length.label}`];
  }
  const figure = timeFigure("heat", title, asset, describe, {
    series: UNDRAWN.map((series) => ({ ...series })),
    scales: { y: { range: levels.range } },
    hooks: { draw: [paint] },
  });
  figure.unit.textContent = levels.length.label;

  function draw(history, result) {
    columns = history.values[value.name];
    range = colourRange(columns);
    figure.show([history.times, columns[0]], whyEmpty(history, columns, result.unknown[value.name]));
  }
  return { figure, draw };
}

/** Its foot is the heat map's colour key. `band` names the values that are the band's middle and thickness. */
export function profileChart(asset, value, band) {
  const levels = levelsOf(asset);
  const scale = scaleFor(value.unit);
  let values, range;

  function paintBand(plot, ctx, box) {
    const [middle, thickness] = band.map((name) => values[name]);
    if (!thickness || middle === null) return;
    const [top, bottom] = [1, -1].map((side) =>
      plot.valToPos(levels.length.convert(middle + (side * thickness) / 2), "y", true),
    );
    ctx.fillStyle = "#ffffff24";
    ctx.fillRect(box.left, top, box.width, bottom - top);
    const below = top - box.top < box.height / 2;
    Object.assign(ctx, { fillStyle: themeColour("text"), font: `${11 * uPlot.pxRatio}px system-ui, sans-serif` });
    Object.assign(ctx, { textAlign: below ? "right" : "left", textBaseline: below ? "top" : "bottom" });
    const label = words(band[0].replace("_height_meters", ""));
    ctx.fillText(label, below ? box.left + box.width : box.left, below ? bottom + 3 : top - 3);
  }
  function paintKey(plot, ctx, box) {
    for (let x = box.left; x < box.left + box.width; x++) {
      const shade = shadeOf(plot.posToVal(x, "x", true), range.map(scale.convert));
      ctx.fillStyle = `rgb(${shade})`;
      ctx.fillRect(Math.floor(x), box.top + box.height + uPlot.pxRatio, 1, 4 * uPlot.pxRatio);
    }
  }
  function paint(plot) {
    if (!values[value.name]) return;
    clipped(plot, (ctx, box) => paintBand(plot, ctx, box));
    plot.ctx.save();
    paintKey(plot, plot.ctx, plot.bbox);
    plot.ctx.restore();
  }
  const padded = () => {
    const [low, high] = range.map(scale.convert);
    return [low - (high - low) / 20, high + (high - low) / 20];
  };
  // uPlot wants its first column in order, so that is the height, on a scale that is turned upright.
  const figure = new Figure("now", value.title, {
    cursor: { show: false },
    series: [{ scale: "y" }, { scale: "x", stroke: themeColour("text"), width: 2, points: { show: true, size: 4 } }],
    scales: { y: { time: false, ori: 1, dir: 1, range: levels.range }, x: { time: false, ori: 0, range: padded } },
    axes: [
      { ...numberAxis(), scale: "y", side: 3, size: 30 },
      axis({ scale: "x", side: 2, size: 20, gap: 8, space: 30, values: tickLabels }),
    ],
    hooks: { draw: [paint] },
  });
  figure.unit.textContent = scale.label;

  function draw(history, result) {
    values = result.values;
    const profile = values[value.name];
    range = profile ? colourRange([...history.values[value.name], profile]) : [0, 1];
    const column = levels.order.map((at) => scale.convert(profile?.[at] ?? null));
    figure.show([levels.heights, column], result.unknown[value.name]);
  }
  return { figure, draw };
}
