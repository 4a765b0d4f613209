// Charts of one column.

/** A histogram, or a time series for dates and times. */
function histogram(view, totals, width, height) {
  const [axis] = axesOf(view);
  const bins = range(binCount(axis));
  const most = largest(bins.map((bin) => totals[bin])) || 1;
  const series = axis.shape === "moments";
  const open = new Map(openEnds(axis));
  const openEnd = (bin) =>
    Plot.text([open.get(bin)], {
      x: bin ? bin + 1 : 0,
      y: Math.min(
        largest(bins.map((b) => (Math.abs(b - bin) < bins.length / 6 ? totals[b] : 0))),
        0.92 * most,
      ),
      dx: bin ? 14 : -2,
      dy: -9,
      textAnchor: bin ? "end" : "start",
      className: "open",
    });
  const bars = { x1: (bin) => bin, x2: (bin) => bin + 1, y1: 0 };
  const drawn = plotted({
    width,
    height,
    marginLeft: 38,
    x: ticksOf(axis, width - 38 - RIGHT_MARGIN, 38),
    y: {
      domain: [0, most],
      ticks: Math.min(3, most),
      tickFormat: compact,
      tickSize: 0,
      grid: true,
    },
    marks: [
      Plot.rect(bins, {
        ...bars,
        y2: (bin) => barLength(totals[bin], most, height - 30) * (most / (height - 30)),
        insetLeft: series ? 0 : 0.5,
        insetRight: series ? 0 : 0.5,
        fillOpacity: (bin) => (open.has(bin) || series ? 0.55 : 1),
        className: "all",
      }),
      series
        ? Plot.line(bins, { x: (bin) => bin + 0.5, y: (bin) => totals[bin], className: "series" })
        : null,
      Plot.rect(bins, { ...bars, y2: 0, className: "picked" }),
      ...bins.filter((bin) => open.has(bin) && totals[bin]).map(openEnd),
    ],
  });
  const spots = bins.map((bin) =>
    boxed(drawn, bin, [bin, bin + 1], [0, most], { bins: [bin], most }),
  );
  return { ...drawn, spots, paint: risingPaint(drawn.svg, spots), describe: spansText([axis]) };
}

/** Bars of the commonest values. The bars for all other cells are cut short if far longer. */
function bars(view, totals, width, height) {
  const [axis] = axesOf(view);
  const bins = range(axis.size).filter((bin) => totals[bin]);
  const names = [...axis.marks, ...axis.extras.map((name) => `(${name})`)];
  const isNamed = (bin) => bin < binCount(axis) - (axis.shape === "names");
  const longest = (some) => largest(some.map((bin) => totals[bin]));
  const most = Math.min(longest(bins), 2 * longest(bins.filter(isNamed)) || Infinity);
  const figure = (bin) => (totals[bin] < 1e5 ? whole : compact)(totals[bin]);
  const room = width - 48;
  const rows = { x1: 0, y1: (_, row) => row, y2: (_, row) => row + 1, insetBottom: 1 };
  const words = { y: (_, row) => row + 0.47 };
  const drawn = plotted({
    width,
    height: Math.min(height, 26 * bins.length + 6),
    ...{ marginTop: 6, marginRight: 0, marginBottom: 0, marginLeft: 0 },
    x: { domain: [0, width], axis: null },
    y: { domain: [bins.length, 0], axis: null },
    marks: [
      Plot.rect(bins, {
        ...rows,
        x2: (bin) => barLength(totals[bin], most, room),
        fillOpacity: (bin) => (isNamed(bin) ? 0.55 : 0.25),
        className: "all",
      }),
      Plot.rect(bins, { ...rows, x2: 0, fillOpacity: 0.6, className: "picked" }),
      Plot.text(bins, {
        ...words,
        x: 5,
        text: (bin) => fitted(names[bin], room - 18),
        textAnchor: "start",
        className: "names",
      }),
      Plot.text(bins, { ...words, x: width, text: figure, textAnchor: "end" }),
      Plot.text(bins, { ...words, x: room - 6, text: (bin) => (totals[bin] > most ? "»" : "") }),
    ],
  });
  const spots = bins.map((bin, row) => boxed(drawn, bin, [0, width], [row, row + 1]));
  const marks = pickedMarks(drawn.svg);
  function paint(counts, enlarge) {
    const factor = enlarge ? enlargement(most, largest(bins.map((bin) => counts[bin]))) : 1;
    spots.forEach(({ cell, top, bottom }, at) => {
      const full = factor > 1 ? most : Math.max(most, totals[cell]);
      const width = barLength(counts[cell] * factor, full, room);
      const height = factor > 1 ? (bottom - top) / 2 : bottom - top - 1;
      resize(marks[at], { width, y: bottom - 1 - height, height });
    });
    return factor;
  }
  const describe = (some) =>
    `${columnName(axis)}: ${some.map(({ cell }) => names[cell]).join(", ")}`;
  return { ...drawn, spots, paint, describe };
}
