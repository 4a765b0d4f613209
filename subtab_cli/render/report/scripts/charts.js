// The charts. Plot draws each once, with an empty layer of "picked" marks that brushing resizes.
//
// A chart is { svg, spots, paint, describe }. Each spot is a cell with its box in pixels, for the
// pointer. `paint(counts, enlarge)` shows a selection and returns by how much it was enlarged.
// `describe(spots)` puts some spots into words.

const HEIGHT = 150;
const TALL = 290;
/** In pixels, so that a rare bin stays visible. */
const LEAST = 2;
const LETTER = 6.2;

const axesOf = (view) => view.axes.map((axis) => report.axes[axis]);
const pickedMarks = (svg) => [...svg.querySelectorAll(".picked > *")];
const barLength = (count, most, room) =>
  count && Math.min(room, Math.max(LEAST, (room * count) / most));

/** The round factor that makes small selected bars about as long as the others. */
function enlargement(most, picked) {
  const room = most / (picked || most);
  if (room < 5) return 1;
  const power = 10 ** Math.floor(Math.log10(room));
  return power * [5, 2, 1].find((factor) => factor * power <= room);
}

/** Bins are drawn one unit wide, so an axis needs its own ticks: as many as there is room for. */
function ticksOf(axis, room, upright = false) {
  const marks = shortMarks(axis);
  const needed = upright ? 22 : LETTER * largest(marks.map((mark) => mark.length)) + 14;
  const least = (needed * binCount(axis)) / room;
  const steps = axis.note === "log scale" ? [1, 3, 6] : [1, 2, 4, 5, 10];
  const step = steps.find((each) => each >= least) ?? Math.ceil(least);
  const digits = (mark) => mark.replace(/[-.0]|e.*/g, "").replace(/^1$/, "").length;
  const roughness = (at) => (+axis.marks[at] === 0 ? -1 : digits(axis.marks[at]));
  const given = range(marks.length).filter((at) => marks[at]);
  const roundest = given.reduce((best, at) => (roughness(at) < roughness(best) ? at : best));
  const anchor = axis.shape === "ranges" ? roundest : given[0];
  const shift = hasEdges(axis) ? 0 : 0.5;
  return {
    domain: [0, binCount(axis)],
    ticks: given.filter((at) => (at - anchor) % step === 0).map((at) => at + shift),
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
  const svg = Plot.plot({ marginTop: 8, marginRight: 16, marginBottom: 22, ...options });
  return { svg, x: svg.scale("x"), y: svg.scale("y") };
}

function spanText(axis, bins) {
  const text = binsText(axis, Math.min(...bins), Math.max(...bins));
  return `${columnName(axis)}${axis.note.startsWith("length") ? " length" : ""}: ${text}`;
}

/** Names the spots of a chart whose spots have a `bins` entry for each axis. */
const spansText = (axes) => (spots) =>
  axes.map((axis, at) => spanText(axis, spots.map((spot) => spot.bins[at]))).join("; ");

/** Paints bars that rise from the bottoms of their spots, each up to the spot's `most`. */
function risingPaint(svg, spots) {
  const marks = pickedMarks(svg);
  return (counts, enlarge) => {
    const fullest = largest(spots.map((spot) => counts[spot.cell] / spot.most));
    const factor = enlarge ? enlargement(1, fullest) : 1;
    spots.forEach(({ cell, most, left, right, top, bottom }, at) => {
      const height = barLength(counts[cell] * factor, most, bottom - top);
      const inset = factor > 1 ? (right - left) / 4 : 0.5;
      const box = { x: left + inset, width: right - left - 2 * inset, y: bottom - height, height };
      for (const name in box) marks[at].setAttribute(name, box[name]);
    });
    return factor;
  };
}

/** A histogram, or for moments a time series. */
function histogram(view, totals, width) {
  const [axis] = axesOf(view);
  const bins = range(binCount(axis));
  const most = largest(bins.map((bin) => totals[bin])) || 1;
  const series = axis.shape === "moments";
  const isOpen = (bin) => hasEdges(axis) && !(axis.marks[bin] && axis.marks[bin + 1]);
  const bars = { x1: (bin) => bin, x2: (bin) => bin + 1, y1: 0 };
  const drawn = plotted({
    width,
    height: HEIGHT,
    marginLeft: 38,
    x: ticksOf(axis, width - 54),
    y: { domain: [0, most], ticks: Math.min(3, most), tickFormat: compact, tickSize: 0, grid: true },
    marks: [
      Plot.rect(bins, {
        ...bars,
        y2: (bin) => barLength(totals[bin], most, HEIGHT - 30) * (most / (HEIGHT - 30)),
        insetLeft: series ? 0 : 0.5,
        insetRight: series ? 0 : 0.5,
        fillOpacity: (bin) => (isOpen(bin) || series ? 0.55 : 1),
        className: "all",
      }),
      series
        ? Plot.line(bins, { x: (bin) => bin + 0.5, y: (bin) => totals[bin], className: "series" })
        : null,
      Plot.rect(bins, { ...bars, y2: 0, className: "picked" }),
    ],
    opacity: { type: "identity" },
  });
  const spots = bins.map((bin) => boxed(drawn, bin, [bin, bin + 1], [0, most], { bins: [bin], most }));
  return { ...drawn, spots, paint: risingPaint(drawn.svg, spots), describe: spansText([axis]) };
}

function nameTicks(names, width) {
  const letters = Math.min(largest(names.map((name) => name.length)), Math.floor(width / 17));
  const y = {
    domain: [names.length, 0],
    ticks: range(names.length).map((row) => row + 0.5),
    tickFormat: (at) => clipped(names[at - 0.5], letters),
    tickSize: 0,
    label: null,
  };
  return { y, marginLeft: letters * LETTER + 14 };
}

/** Bars of the commonest values. The bar of all others is cut off where it would dwarf them. */
function bars(view, totals, width) {
  const [axis] = axesOf(view);
  const bins = range(binCount(axis)).filter((bin) => totals[bin]);
  const named = bins.filter((bin) => bin < binCount(axis) - 1).map((bin) => totals[bin]);
  const most = Math.min(largest(bins.map((bin) => totals[bin])), 3 * largest(named) || Infinity);
  const { y, marginLeft } = nameTicks(bins.map((bin) => axis.marks[bin]), width);
  const room = width - marginLeft - 44;
  const length = (bin) => barLength(totals[bin], most, room);
  const rows = { x1: 0, y1: (_, row) => row, y2: (_, row) => row + 1, insetTop: 1, insetBottom: 1 };
  const drawn = plotted({
    width,
    height: Math.min(HEIGHT + 10, 26 * bins.length + 8),
    marginLeft,
    marginRight: 44,
    marginBottom: 0,
    x: { domain: [0, room], axis: null },
    y,
    opacity: { type: "identity" },
    marks: [
      Plot.rect(bins, {
        ...rows,
        x2: length,
        fillOpacity: (bin) => (bin < binCount(axis) - 1 ? 1 : 0.55),
        className: "all",
      }),
      Plot.rect(bins, { ...rows, x2: 0, className: "picked" }),
      Plot.text(bins, {
        x: length,
        y: (_, row) => row + 0.5,
        text: (bin) => `${totals[bin] > most ? "▸" : ""}${compact(totals[bin])}`,
        textAnchor: "start",
        dx: 4,
      }),
    ],
  });
  const across = [-marginLeft, room + 44];
  const spots = bins.map((bin, row) => boxed(drawn, bin, across, [row, row + 1], { bins: [bin] }));
  const marks = pickedMarks(drawn.svg);
  function paint(counts, enlarge) {
    const factor = enlarge ? enlargement(most, largest(bins.map((bin) => counts[bin]))) : 1;
    spots.forEach(({ cell, top, bottom }, at) => {
      const inset = factor > 1 ? (bottom - top) / 4 : 1;
      const width = barLength(counts[cell] * factor, factor > 1 ? most : Math.max(most, totals[cell]), room);
      const box = { width, y: top + inset, height: bottom - top - 2 * inset };
      for (const name in box) marks[at].setAttribute(name, box[name]);
    });
    return factor;
  }
  return { ...drawn, spots, paint, describe: spansText([axis]) };
}

/** The cells of a view of two axes that hold rows, as { cell, bins }. */
function filledCells(view, totals) {
  const [across, up] = axesOf(view);
  return range(binCount(across))
    .flatMap((x) => range(binCount(up)).map((y) => ({ cell: x * up.size + y, bins: [x, y] })))
    .filter(({ cell }) => totals[cell]);
}

/** How strongly to tint a count: on a log scale, and never too faint to see. */
const tint = (count, most) => count && 0.18 + (0.82 * Math.log(count)) / Math.log(Math.max(most, 2));

/** Paints marks that take a tint. Where one shows, the tint of all rows below it is hidden. */
function tintingPaint(svg, spots) {
  const [marks, below] = [pickedMarks(svg), svg.querySelectorAll(".tinted > *")];
  return (counts) => {
    const most = largest(spots.map((spot) => counts[spot.cell]));
    spots.forEach(({ cell }, at) => {
      marks[at].setAttribute("fill-opacity", counts[cell] && 0.25 + 0.75 * tint(counts[cell], most));
      below[at].setAttribute("opacity", counts[cell] ? 0 : 1);
    });
    return 1;
  };
}

function scatter(view, totals, width) {
  const [across, up] = axesOf(view);
  const cells = filledCells(view, totals);
  const most = largest(cells.map(({ cell }) => totals[cell]));
  const [x, y] = [(each) => each.bins[0], (each) => each.bins[1]];
  const boxes = { x1: x, x2: (each) => x(each) + 1, y1: y, y2: (each) => y(each) + 1, inset: 0.4 };
  const drawn = plotted({
    width,
    height: TALL,
    marginLeft: LETTER * largest(shortMarks(up).map((mark) => mark.length)) + 12,
    x: ticksOf(across, width - 70),
    y: ticksOf(up, TALL - 30, true),
    opacity: { type: "identity" },
    marks: [
      Plot.rect(cells, { ...boxes, fillOpacity: (c) => tint(totals[c.cell], most), className: "tinted" }),
      Plot.rect(cells, { ...boxes, className: "picked" }),
    ],
  });
  const spots = cells.map((c) => boxed(drawn, c.cell, [x(c), x(c) + 1], [y(c), y(c) + 1], c));
  return { ...drawn, spots, paint: tintingPaint(drawn.svg, spots), describe: spansText([across, up]) };
}

/** Small multiples: a histogram for each bin of the second axis, each to its own scale. */
function multiples(view, totals, width) {
  const [across, by] = axesOf(view);
  const filled = filledCells(view, totals);
  const panels = range(binCount(by)).filter((bin) => filled.some(({ bins }) => bins[1] === bin));
  const peak = (bin) => largest(filled.map((c) => (c.bins[1] === bin ? totals[c.cell] : 0)));
  const cells = filled.map((c) => ({ ...c, floor: panels.indexOf(c.bins[1]) + 1, most: peak(c.bins[1]) }));
  const { y, marginLeft } = nameTicks(panels.map((bin) => binsText(by, bin)), width * 0.8);
  const room = (TALL - 30) / panels.length;
  const boxes = { x1: (c) => c.bins[0], x2: (c) => c.bins[0] + 1, y1: "floor" };
  const top = (c) => c.floor - barLength(totals[c.cell], c.most, 0.85 * room) / room;
  const drawn = plotted({
    width,
    height: TALL,
    marginLeft,
    x: ticksOf(across, width - marginLeft - 16),
    y,
    marks: [
      Plot.ruleY(panels.map((_, row) => row + 1), { strokeOpacity: 0.2 }),
      Plot.rect(cells, { ...boxes, y2: top, insetLeft: 0.5, insetRight: 0.5, className: "all" }),
      Plot.rect(cells, { ...boxes, y2: "floor", className: "picked" }),
    ],
  });
  const spots = cells.map((c) =>
    boxed(drawn, c.cell, [c.bins[0], c.bins[0] + 1], [c.floor - 0.85, c.floor], c),
  );
  return { ...drawn, spots, paint: risingPaint(drawn.svg, spots), describe: spansText([across, by]) };
}
