// Code that all charts share. Plot draws a chart once, with an empty layer of "picked" marks.
// A selection only resizes those marks, which is far quicker than drawing again.
//
// A chart is { svg, spots, paint, describe }. A spot is a cell with its box in pixels, for hit
// testing. `paint(counts, enlarge)` shows a selection and returns the factor it was enlarged by.
// `describe(spots)` gives their label. A chart that shows counts by colour has a `key(counts)`.

/** The least size of a mark in pixels, so that a rare bin stays visible. */
const LEAST = 2;
/** The pixels to the right of a plot, into which its last label may reach. */
const RIGHT_MARGIN = 16;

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

/**
 * The roundest ticks that fit. Plot cannot choose them, since every bin is one unit wide.
 * `left` is the margin before a horizontal axis. An upright axis has none.
 */
function ticksOf(axis, room, left) {
  const upright = left === undefined;
  const marks = shortMarks(axis);
  const needed = upright ? 22 : largest(marks.map(widthOf)) + 10;
  const shift = hasEdges(axis) ? 0 : 0.5;
  // A label that reached past the chart would be cut into another value.
  const isWhole = (at) => {
    const [middle, half] = [((at + shift) * room) / binCount(axis), widthOf(marks[at]) / 2];
    return upright || (middle - half >= -left && middle + half <= room + RIGHT_MARGIN);
  };
  const least = Math.ceil((needed * binCount(axis)) / room);
  const given = range(marks.length).filter((at) => marks[at] && isWhole(at));
  const every = (step) => range(step).map((from) => given.filter((_, at) => at % step === from));
  const cost = (ticks) =>
    (hasEdges(axis) ? sum(ticks.map((at) => roughness(axis.marks[at]))) + 1.5 : 1) / ticks.length;
  const choices = range(least).flatMap((more) => every(least + more));
  const ticks = choices.reduce((best, each) => (cost(each) < cost(best) ? each : best));
  return {
    domain: [0, binCount(axis)],
    ticks: ticks.map((at) => at + shift),
    tickFormat: (at) => marks[at - shift],
    tickSize: 3,
    label: null,
  };
}

/** The bins at the ends of an axis that take all further values, each as [bin, label]. */
function openEnds(axis) {
  if (!hasEdges(axis)) return [];
  const [marks, last] = [shortMarks(axis), binCount(axis) - 1];
  const ends = [!marks[0] && [0, `<${marks[1]}`], !marks[last + 1] && [last, `≥${marks[last]}`]];
  return ends.filter(Boolean);
}

/** Plot's marks that shade and label the open-ended bins of the `x` or `y` axis of a pair. */
function openBands(axis, side) {
  return openEnds(axis).flatMap(([bin, label]) => {
    const place =
      side === "x"
        ? { x: bin && bin + 1, frameAnchor: "top", textAnchor: bin ? "end" : "start", dy: -11 }
        : { y: bin + 0.5, frameAnchor: "left", dx: 2 };
    return [
      Plot.rect([bin], { [`${side}1`]: bin, [`${side}2`]: bin + 1, className: "band" }),
      Plot.text([label], { ...place, className: "open" }),
    ];
  });
}

function boxed(svg, cell, [x1, x2], [y1, y2], more) {
  const [xs, ys] = [[x1, x2].map(svg.x.apply), [y1, y2].map(svg.y.apply)];
  const [left, right, top, bottom] = [xs, ys].flatMap((ends) => ends.sort((a, b) => a - b));
  return { cell, left, right, top, bottom, ...more };
}

function plotted(options) {
  const margins = { marginTop: 8, marginRight: RIGHT_MARGIN, marginBottom: 22 };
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
