// Code that all charts share. Plot draws a chart once, with an empty layer of "picked" marks.
// A selection only resizes those marks, which is far quicker than drawing again.
//
// A chart is { svg, spots, paint, describe }. A spot is a cell with its box in pixels, for hit
// testing. `paint(counts, enlarge)` shows a selection and returns the factor it was enlarged by.
// `describe(spots)` gives their label. A chart that shows counts by colour has a `key(counts)`.

/** The least size of a mark in pixels, so that a rare bin stays visible. */
const LEAST = 2;
const LETTER = 6.2;

const axesOf = (view) => view.axes.map((axis) => report.axes[axis]);
const pickedMarks = (svg) => [...svg.querySelectorAll(".picked > *")];
const barLength = (count, most, room) =>
  count && Math.min(room, Math.max(LEAST, (room * count) / most));

function resize(mark, box) {
  for (const name in box) mark.setAttribute(name, box[name]);
}

/** The round factor that makes small selected bars about as long as the others. */
function enlargement(most, picked) {
  const room = most / (picked || most);
  if (room < 5) return 1;
  const power = 10 ** Math.floor(Math.log10(room));
  return power * [5, 2, 1].find((factor) => factor * power <= room);
}

/** A score that is lower for rounder marks, such as 0, 100, 1990 or the first of a month. */
function roughness(mark) {
  const digits = mark
    .replace(/(-01)+$|e.*/g, "")
    .replace(/[-.]/g, "")
    .replace(/^0+|0+$/g, "");
  return digits.length - (/^1$|5$/.test(digits) ? 0.5 : 0);
}

/** The roundest ticks that fit. Plot cannot choose them, since every bin is one unit wide. */
function ticksOf(axis, room, upright = false) {
  const marks = shortMarks(axis);
  const needed = upright ? 22 : LETTER * largest(marks.map((mark) => mark.length)) + 10;
  const least = Math.ceil((needed * binCount(axis)) / room);
  const given = range(marks.length).filter((at) => marks[at]);
  const every = (step) => range(step).map((from) => given.filter((_, at) => at % step === from));
  const cost = (ticks) =>
    (hasEdges(axis) ? sum(ticks.map((at) => roughness(axis.marks[at]))) + 1.5 : 1) / ticks.length;
  const choices = range(least).flatMap((more) => every(least + more));
  const ticks = choices.reduce((best, each) => (cost(each) < cost(best) ? each : best));
  const shift = hasEdges(axis) ? 0 : 0.5;
  return {
    domain: [0, binCount(axis)],
    ticks: ticks.map((at) => at + shift),
    tickFormat: (at) => marks[at - shift],
    tickSize: 3,
    label: null,
  };
}

function boxed(svg, cell, [x1, x2], [y1, y2], more) {
  const [xs, ys] = [[x1, x2].map(svg.x.apply), [y1, y2].map(svg.y.apply)];
  const [left, right, top, bottom] = [xs, ys].flatMap((ends) => ends.sort((a, b) => a - b));
  return { cell, left, right, top, bottom, ...more };
}

function plotted(options) {
  const margins = { marginTop: 8, marginRight: 16, marginBottom: 22 };
  const svg = Plot.plot({ ...margins, opacity: { type: "identity" }, ...options });
  return { svg, x: svg.scale("x"), y: svg.scale("y") };
}

function spanText(axis, bins) {
  const text = binsText(axis, Math.min(...bins), Math.max(...bins));
  return `${columnName(axis)}${axis.note === "length" ? " length" : ""}: ${text}`;
}

/** The `describe` function of a chart whose spots have a `bins` entry for each axis. */
const spansText = (axes) => (spots) =>
  axes
    .map((axis, at) =>
      spanText(
        axis,
        spots.map((spot) => spot.bins[at]),
      ),
    )
    .join("; ");

/** The `paint` function for vertical bars. A count of a spot's `most` fills its height. */
function risingPaint(svg, spots) {
  const marks = pickedMarks(svg);
  return (counts, enlarge) => {
    const fullest = largest(spots.map((spot) => counts[spot.cell] / spot.most));
    const factor = enlarge ? enlargement(1, fullest) : 1;
    spots.forEach(({ cell, most, left, right, top, bottom }, at) => {
      const height = barLength(counts[cell] * factor, most, bottom - top);
      const inset = factor > 1 ? (right - left) / 4 : 0.5;
      const width = Math.max(right - left - 2 * inset, 1);
      resize(marks[at], { x: left + inset, width, y: bottom - height, height });
    });
    return factor;
  };
}
