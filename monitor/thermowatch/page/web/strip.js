// A class over time, as a strip of colour.
import { fill, swatch, themeColour } from "./dom.js";
import { words } from "./format.js";
import { plant } from "./plant.js";
import { AXIS_WIDTH, RIGHT_MARGIN, TimeFigure, clipped, undrawn, whyEmpty } from "./plot.js";

// Amber and red are kept for trouble.
const CLASS_COLOURS = ["#3f8fd6", "#a98be0", "#45b5aa", "#d98cb3", "#b9c27a", "#7fc4e8", "#b08968", "#c9d1dc"];
const AT_REST = /^(off|idle|not_.*)$/;

export function classStrip(title, value) {
  const active = value.classes.filter((word) => !AT_REST.test(word));
  const colour = (word) => CLASS_COLOURS[active.indexOf(word) % CLASS_COLOURS.length] ?? themeColour("rest");
  return { ...strip(title, value.classes, colour, (rows) => rows.column(value.name)), values: [value] };
}

/** An asset that sends nothing gives no results, and is blind for all that time. */
export function conditionStrip() {
  const blind = plant.conditions.indexOf("blind");
  const columnOf = (rows) => rows.column("condition").map((rank, at) => (rows.all[at].isSilence ? blind : rank));
  const colour = (word) => themeColour(word === "ok" ? "calm" : word);
  return { ...strip("Condition", plant.conditions, colour, columnOf), values: [] };
}

function strip(title, classes, colour, columnOf) {
  let column;

  // A class at a time, and a pixel at least, so that a short alarm is not painted over.
  function paint(plot) {
    const x = (time) => Math.round(plot.valToPos(time, "x", true));
    clipped(plot, (ctx, box) => {
      classes.forEach((word, place) => {
        ctx.fillStyle = colour(word);
        figure.rows.all.forEach(({ from, to }, at) => {
          if (column[at] === place) ctx.fillRect(x(from), box.top, Math.max(x(to) - x(from), 1), box.height);
        });
      });
    });
  }
  const figure = new TimeFigure("strip", title, (at) => [words(classes[column[at]] ?? "unknown")], {
    series: undrawn(),
    axes: [{ show: false }, { show: false }],
    padding: [0, RIGHT_MARGIN, 0, AXIS_WIDTH],
    hooks: { draw: [paint] },
  });

  function draw(rows) {
    column = columnOf(rows);
    const seen = classes.filter((_, place) => column.includes(place));
    fill(
      figure.legend,
      seen.map((word) => swatch(colour(word), words(word))),
    );
    figure.showRows(rows, [column], whyEmpty(rows, [column]));
  }
  return { figure, draw };
}
