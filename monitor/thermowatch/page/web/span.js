// The span of time that all charts share, the chosen moment, and the ways to choose them.
import { RANGES_S, address, go, isLookingBack } from "./address.js";
import { byId, element, fill, styled } from "./dom.js";
import { READERS_ZONE } from "./format.js";
import { plant } from "./plant.js";

export const LEAST_PERIOD_S = plant.assets.reduce((least, asset) => Math.min(least, asset.period), Infinity);
const SHORTEST_S = 5 * LEAST_PERIOD_S;
const DRAG_PIXELS = 8;
const LINGER_MS = 10000;

/** To the present, or to the whole of a run. */
const goBack = () => go({ from: null, to: null, at: null, ...(plant.run && { range: "all" }) });

export const lengthOf = ([from, to]) => to - from;
export const overlaps = ([from, to], span) => from < span[1] && to > span[0];

/** The span to draw, given the first and the last time that there is. */
export function spanIn([first, last]) {
  if (address.from !== null) return [address.from, address.to];
  const length = Math.min(RANGES_S[address.range], Math.max(last - first, SHORTEST_S));
  return address.at === null ? [last - length, last] : around(address.at, length, [first, last]);
}

/** Whose values are shown: null for the latest. A span such as today reaches past the `last` time that there is. */
export function chosenMoment(last) {
  const { at, from, to } = address;
  return at !== null || to === null ? at : (from < last ? Math.min(to, last) : to) - 0.001;
}

function around(middle, wanted, [first, last]) {
  const length = Math.min(Math.max(Math.min(wanted, last - first), SHORTEST_S), RANGES_S.all);
  const to = Math.min(Math.max(middle + length / 2, first + length), last);
  return [to - length, to];
}

/** The changes to the address for a span. A chosen moment stays if it is in it. */
export function showing([from, to], at = address.at) {
  const isIn = at !== null && from <= at && at <= to;
  return { from: Math.floor(from), to: Math.ceil(Math.max(to, from + SHORTEST_S)), at: isIn ? at : null };
}

// These take a view: its `span`, the `extent` of all there is, and the least `step` between two moments.
const middleOf = ([from, to]) => (from + to) / 2;
const zoom = (view, length) => go(showing(around(address.at ?? middleOf(view.span), length, view.extent)));
const pan = ({ span, extent }, way) =>
  go(showing(around(middleOf(span) + (way * lengthOf(span)) / 2, lengthOf(span), extent)));

function chooseMoment({ span, extent }, time) {
  const at = Math.min(Math.max(Math.round(time), extent[0]), extent[1] - 0.001);
  const isIn = span[0] <= at && at <= span[1];
  go(showing(isIn ? span : around(at, lengthOf(span), extent), at));
}

export function answerKey(event, view) {
  const { span, step } = view;
  const stride = Math.max(lengthOf(span) / 100, step, 1);
  const move = (way) => (event.shiftKey ? pan(view, way) : chooseMoment(view, (address.at ?? span[1]) + way * stride));
  const action = {
    ArrowLeft: () => move(-1),
    ArrowRight: () => move(1),
    "+": () => zoom(view, lengthOf(span) / 2),
    "=": () => zoom(view, lengthOf(span) / 2),
    "-": () => zoom(view, lengthOf(span) * 2),
    Escape: goBack,
  }[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

let pointedMs = -Infinity;

/** While the reader points at a chart, it must not slide away. A mouse that is left there holds nothing for long. */
export const isPointing = () => performance.now() - pointedMs < LINGER_MS;

/** With a mouse, a pen or a finger: a drag chooses a span, and a click or a tap a moment. */
export function answerPointer(plot, currentView) {
  const { over } = plot;
  const shade = over.appendChild(element("div.dragged"));
  const x = (event) => Math.min(Math.max(event.clientX - over.getBoundingClientRect().left, 0), over.clientWidth);
  let start = null;
  const ends = (event) => [start, x(event)].sort((a, b) => a - b);
  function drop() {
    start = null;
    shade.style.width = 0;
  }
  over.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    start = x(event);
    over.setPointerCapture(event.pointerId);
  });
  over.addEventListener("pointermove", (event) => {
    pointedMs = performance.now();
    if (start !== null) styled(shade, { left: `${ends(event)[0]}px`, width: `${lengthOf(ends(event))}px` });
  });
  over.addEventListener("pointerup", (event) => {
    if (start === null) return;
    const pixels = ends(event);
    const times = pixels.map((pixel) => plot.posToVal(pixel, "x"));
    drop();
    if (lengthOf(pixels) < DRAG_PIXELS) chooseMoment(currentView(), times[0]);
    else go(showing(times), { isAStep: true });
  });
  over.addEventListener("pointercancel", drop);
  over.addEventListener("pointerleave", () => (pointedMs = -Infinity));
  over.addEventListener("dblclick", goBack);
}

/** The buttons and fields at the top of the page. */
export class SpanControls {
  constructor() {
    for (const button of byId("ranges").children) {
      button.addEventListener("click", () => {
        const range = button.value;
        if (isLookingBack() && range !== "all") zoom(this.view, RANGES_S[range]);
        else go({ range, from: null, to: null });
      });
    }
    byId("earlier").addEventListener("click", () => pan(this.view, -1));
    byId("later").addEventListener("click", () => pan(this.view, 1));
    byId("now").addEventListener("click", goBack);
    this.fields = [byId("from"), byId("to")];
    for (const field of this.fields) {
      field.addEventListener("change", () => {
        const span = this.fields.map(({ value }) => Date.parse(value) / 1000);
        if (span[0] < span[1] && lengthOf(span) < RANGES_S.all) go(showing(span));
      });
    }
    fill(byId("zone"), [`Times are in ${READERS_ZONE}`]);
    fill(byId("now"), [plant.run ? "Whole run" : "Back to now"]);
  }

  show(view) {
    this.view = view;
    for (const button of byId("ranges").children) {
      const isOn = address.from === null ? button.value === address.range : hasLength(view.span, button.value);
      button.setAttribute("aria-pressed", isOn);
    }
    if (!this.fields.includes(document.activeElement)) {
      this.fields.forEach((field, end) => (field.value = asTyped(view.span[end])));
    }
    byId("now").setAttribute("aria-disabled", !isLookingBack() && (!plant.run || address.range === "all"));
    document.body.classList.toggle("back", isLookingBack());
  }
}

const hasLength = (span, range) => Math.abs(lengthOf(span) - RANGES_S[range]) <= 2;

function asTyped(time) {
  const date = new Date(time * 1000);
  return new Date(date - date.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
}
