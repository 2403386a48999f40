// A class over time, as a strip of colour.
import { fill, swatch, themeColour } from "./dom.js";
import { words } from "./format.js";
import { plant } from "./plant.js";
import { AXIS_WIDTH, RIGHT_MARGIN, UNDRAWN, clipped, timeFigure, whyEmpty } from "./plot.js";

// Amber and red are kept for trouble.
const CLASS_COLOURS = ["#3f8fd6", "#a98be0", "#45b5aa", "#d98cb3", "#b9c27a", "#7fc4e8", "#b08968", "#c9d1dc"];
const AT_REST = /^(off|idle|not_.*)$/;
const REST_COLOUR = "#465263";

export function classStrip(asset, title, value) {
  const active = value.classes.filter((word) => !AT_REST.test(word));
  const colour = (word) => CLASS_COLOURS[active.indexOf(word) % CLASS_COLOURS.length] ?? REST_COLOUR;
  return strip(asset, title, value.classes, value.classes.map(colour), (history) => history.values[value.name]);
}

export function conditionStrip(asset) {
  const colours = plant.conditions.map((word) => themeColour(word === "ok" ? "calm" : word));
  return strip(asset, "Condition", plant.conditions, colours, (history) => history.conditions);
}

function strip(asset, title, classes, colours, columnOf) {
  function paint(plot) {
    const [times, column] = plot.data;
    const x = (at) => Math.round(plot.valToPos(times[at], "x", true));
    clipped(plot, (ctx, box) => {
      for (let at = 0; at < times.length - 1; at++) {
        if (column[at] === null) continue;
        ctx.fillStyle = colours[column[at]];
        ctx.fillRect(x(at), box.top, x(at + 1) - x(at), box.height);
      }
    });
  }
  const describe = (at, plot) => [words(classes[plot.data[1][at]] ?? "unknown")];
  const figure = timeFigure("strip", title, asset, describe, {
    series: UNDRAWN.map((series) => ({ ...series })),
    axes: [{ show: false }, { show: false }],
    padding: [0, RIGHT_MARGIN, 0, AXIS_WIDTH],
    hooks: { draw: [paint] },
  });

  function draw(history) {
    const column = columnOf(history);
    const seen = [...classes.keys()].filter((at) => column.includes(at));
    fill(
      figure.legend,
      seen.map((at) => swatch(colours[at], words(classes[at]))),
    );
    figure.show([history.times, column], whyEmpty(history, [column]));
  }
  return { figure, draw };
}
