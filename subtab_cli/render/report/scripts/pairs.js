// Charts of two columns.

/** The cells of a view of two axes that hold rows, as { cell, bins }. */
function filledCells(view, totals) {
  const [across, up] = axesOf(view);
  return range(binCount(across))
    .flatMap((x) => range(binCount(up)).map((y) => ({ cell: x * up.size + y, bins: [x, y] })))
    .filter(({ cell }) => totals[cell]);
}

/** The fewest and the most rows that any of some cells holds, leaving out the empty ones. */
function extent(cells, counts) {
  const held = cells.map(({ cell }) => counts[cell]).filter(Boolean);
  return [Math.min(...held), largest(held)];
}

/** How strongly to tint a count: on a log scale, and never too faint to see. */
function tint(count, [least, most]) {
  // The scale spans at least a factor of ten, so that small random differences look small.
  return count && 1 + (0.8 * Math.log(count / most)) / Math.log(Math.max(most / least, 10));
}

/** A key that says what the weakest and the strongest mark stand for. */
const keyOf = (spots, scale) => (counts) => {
  const [least, most] = extent(spots, counts);
  return least < most ? `${scale}: ${whole(least)} to ${plural(most, "row")}` : "";
};

/** The `paint` and `key` functions for tinted marks. A picked mark covers the mark of all rows. */
function tinting(svg, spots) {
  const [marks, below] = [pickedMarks(svg), svg.querySelectorAll(".tinted > *")];
  function paint(counts) {
    const ends = extent(spots, counts);
    spots.forEach(({ cell }, at) => {
      marks[at].setAttribute("fill-opacity", counts[cell] && 0.2 + 0.8 * tint(counts[cell], ends));
      below[at].setAttribute("opacity", counts[cell] ? 0 : 1);
    });
    return 1;
  }
  return { paint, key: keyOf(spots, "lightest to fullest") };
}

function scatter(view, totals, width, height) {
  const [across, up] = axesOf(view);
  const cells = filledCells(view, totals);
  const ends = extent(cells, totals);
  const [x, y] = [(each) => each.bins[0], (each) => each.bins[1]];
  const boxes = { x1: x, x2: (each) => x(each) + 1, y1: y, y2: (each) => y(each) + 1, inset: 0.4 };
  const marginLeft = largest(shortMarks(up).map(widthOf)) + 12;
  const drawn = plotted({
    width,
    height,
    marginLeft,
    marginTop: 14,
    x: ticksOf(across, width - marginLeft - RIGHT_MARGIN, marginLeft),
    y: ticksOf(up, height - 36),
    marks: [
      Plot.rect(cells, {
        ...boxes,
        fillOpacity: (c) => tint(totals[c.cell], ends),
        className: "tinted",
      }),
      Plot.rect(cells, { ...boxes, className: "picked" }),
      ...openBands(across, "x"),
      ...openBands(up, "y"),
    ],
  });
  const spots = cells.map((c) => boxed(drawn, c.cell, [x(c), x(c) + 1], [y(c), y(c) + 1], c));
  return {
    ...drawn,
    spots,
    ...tinting(drawn.svg, spots),
    describe: spansText([across, up]),
  };
}

/** Small multiples: a histogram for each bin of the second axis, each to its own scale. */
function multiples(view, totals, width, height) {
  const [across, by] = axesOf(view);
  const filled = filledCells(view, totals);
  const panels = range(binCount(by)).filter((bin) => filled.some(({ bins }) => bins[1] === bin));
  const peak = (bin) => largest(filled.map((c) => (c.bins[1] === bin ? totals[c.cell] : 0)));
  const cells = filled.map((c) => ({
    ...c,
    floor: panels.indexOf(c.bins[1]) + 1,
    most: peak(c.bins[1]),
  }));
  const names = panels.map((bin) => fitted(binsText(by, bin), 0.3 * width));
  const marginLeft = largest(names.map(widthOf)) + 12;
  const y = {
    domain: [panels.length, 0],
    ticks: panels.map((_, row) => row + 0.6),
    tickFormat: (_, row) => names[row],
    tickSize: 0,
    label: null,
  };
  const room = (height - 36) / panels.length;
  const boxes = { x1: (c) => c.bins[0], x2: (c) => c.bins[0] + 1, y1: "floor" };
  const top = (c) => c.floor - barLength(totals[c.cell], c.most, 0.85 * room) / room;
  const drawn = plotted({
    width,
    height,
    marginLeft,
    marginTop: 14,
    x: ticksOf(across, width - marginLeft - RIGHT_MARGIN, marginLeft),
    y,
    marks: [
      Plot.ruleY(
        panels.map((_, row) => row + 1),
        { strokeOpacity: 0.2 },
      ),
      Plot.rect(cells, { ...boxes, y2: top, insetLeft: 0.5, insetRight: 0.5, className: "all" }),
      Plot.rect(cells, { ...boxes, y2: "floor", className: "picked" }),
      ...openBands(across, "x"),
    ],
  });
  const spots = cells.map((c) =>
    boxed(drawn, c.cell, [c.bins[0], c.bins[0] + 1], [c.floor - 0.85, c.floor], c),
  );
  return {
    ...drawn,
    spots,
    paint: risingPaint(drawn.svg, spots),
    describe: spansText([across, by]),
  };
}
