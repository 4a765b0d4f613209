// The exact counts, as data cubes. Each counts all rows, or one finding's rows, by a few axes.

const cubes = new Map();
const cellCount = (axes) => axes.reduce((cells, axis) => cells * report.axes[axis].size, 1);
const cubeAxes = (...views) =>
  [...new Set(views.flatMap((view) => view.axes))].sort((a, b) => a - b);

/** The response whose body is what `_compressed` in page.py was given. */
function inflated(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

/** Decode the counts that `packed` in page.py wrote. */
async function loadCubes() {
  const bytes = new Uint8Array(await inflated(report.counts).arrayBuffer());
  const counts = new Float64Array(sum(report.cubes.map(([axes]) => cellCount(axes))));
  for (let plane = 0, weight = 1; plane < bytes.length; plane += counts.length, weight *= 256) {
    for (let at = 0; at < counts.length; at++) counts[at] += bytes[plane + at] * weight;
  }
  let start = 0;
  for (const [axes, within] of report.cubes) {
    cubes.set(`${axes}/${within}`, counts.subarray(start, (start += cellCount(axes))));
  }
}

/** A function from a cell of a cube over `axes` to the cell of a view that holds it. */
function projection(axes, view) {
  const sizes = view.axes.map((axis) => report.axes[axis].size);
  const strides = view.axes.map((axis) => cellCount(axes.slice(axes.indexOf(axis) + 1)));
  return (cell) => {
    let own = 0;
    for (let at = 0; at < sizes.length; at++) {
      own = own * sizes[at] + (Math.floor(cell / strides[at]) % sizes[at]);
    }
    return own;
  };
}

/** For each cell of `view`, how many of its rows are in the `chosen` cells of the view `source`. */
function countsAmong(view, source, chosen, finding = null) {
  const axes = cubeAxes(view, source);
  const cube = cubes.get(`${axes}/${finding}`);
  const [toSource, toView] = [projection(axes, source), projection(axes, view)];
  const counts = new Float64Array(cellCount(view.axes));
  for (let cell = 0; cell < cube.length; cell++) {
    if (cube[cell] && (!chosen || chosen[toSource(cell)])) counts[toView(cell)] += cube[cell];
  }
  return counts;
}

/** The rows in each cell of a view: all, or those of the finding at a position. */
const countsOf = (view, finding = null) => countsAmong(view, view, null, finding);
