// Charts of places.

function outlines(name) {
  const atlas = report.outlines[name];
  return Plot.feature(atlas, atlas.objects[name]).features;
}

/** A place that spans fewer degrees than these would be too small to see or to hit. */
const LEAST_DEGREES = { states: 1, countries: 3 };
const isDot = (place) => place.geometry.type === "Point";

/** The places, with a dot for each small one. The dots come last, so they are drawn on top. */
function withDots(places, least) {
  const shown = places.map((place) => {
    const numbers = place.geometry.coordinates.flat(Infinity);
    const sides = [0, 1].map((side) => numbers.filter((_, at) => at % 2 === side));
    const spans = sides.map((degrees) => [Math.min(...degrees), Math.max(...degrees)]);
    if (spans.some(([low, high]) => high - low >= least)) return place;
    const coordinates = spans.map(([low, high]) => (low + high) / 2);
    return { ...place, geometry: { type: "Point", coordinates } };
  });
  return shown.sort((a, b) => isDot(a) - isDot(b));
}

/** States or countries, tinted by their rows. */
function choropleth(view, totals, width, height) {
  const [axis] = axesOf(view);
  const land = outlines(axis.shape).filter((place) => place.properties.name !== "Antarctica");
  const binOf = (place) =>
    axis.marks.findIndex((m) => m === place.id || m === place.properties.name);
  // The projection of the United States has no room for its territories, whose codes start at 60.
  const isShown = (place) => axis.shape === "countries" || place.id < "60";
  const filled = land.filter((place) => isShown(place) && totals[binOf(place)]);
  const held = withDots(filled, LEAST_DEGREES[axis.shape]);
  const r = axis.shape === "states" ? 5 : 3;
  const ends = extent(
    held.map((place) => ({ cell: binOf(place) })),
    totals,
  );
  const svg = Plot.plot({
    width,
    height,
    margin: 2,
    projection:
      axis.shape === "states"
        ? "albers-usa"
        : { type: "equal-earth", domain: { type: "FeatureCollection", features: land } },
    opacity: { type: "identity" },
    marks: [
      Plot.geo(land, { className: "land" }),
      Plot.geo(held, {
        r,
        fill: "currentColor",
        fillOpacity: (p) => tint(totals[binOf(p)], ends),
        className: "tinted",
      }),
      Plot.geo(held, { r, fill: "currentColor", className: "picked" }),
      Plot.geo(held.filter(isDot), { r, className: "ring" }),
    ],
  });
  const shapes = pickedMarks(svg);
  const spots = held.map((place, at) => ({ cell: binOf(place), shape: shapes[at], place }));
  const names = (some) => some.map((spot) => spot.place.properties.name).join(", ");
  const describe = (some) => `${columnName(axis)}: ${names(some)}`;
  return { svg, spots, ...tinting(svg, spots), describe };
}

/** Longitudes and latitudes on a grid, with a dot in each cell that holds rows. */
function dotMap(view, totals, width, height) {
  const axes = axesOf(view);
  const [east, north] = axes.map((axis) => axis.marks.slice(1, -1).map(Number));
  const corner = (x, y) => [east[x], Math.max(-85, Math.min(85, north[y]))];
  const middle = (east[0] + east.at(-1)) / 2;
  // Stay just inside the limits, because the limits themselves wrap around on a world map.
  const reach = Math.min((east.at(-1) - east[0]) / 2, 179.99);
  const ends = [corner(0, 0)[1], corner(0, north.length - 1)[1]];
  const coordinates = [
    [middle - reach, ends[0]],
    [middle + reach, ends[1]],
  ];
  const projection = Plot.geoMercator()
    .precision(0)
    .rotate([-middle, 0])
    .fitExtent(
      [
        [8, 8],
        [width - 8, height - 8],
      ],
      { type: "MultiPoint", coordinates },
    );
  // Without this, the outlines around one town would be millions of pixels wide.
  projection.clipExtent([
    [-1, -1],
    [width + 1, height + 1],
  ]);
  const inside = (bin, at) => bin > 0 && bin < binCount(axes[at]) - 1;
  const side = (projection(coordinates[1])[0] - projection(coordinates[0])[0]) / (east.length - 1);
  const spots = filledCells(view, totals)
    .filter(({ bins }) => bins.every(inside))
    .map(({ cell, bins: [x, y] }) => {
      const left = projection(coordinates[0])[0] + (x - 1) * side;
      const [bottom, top] = [y - 1, y].map((at) => projection([middle, corner(0, at)[1]])[1]);
      const place = projection.invert([left + side / 2, (top + bottom) / 2]);
      return { cell, bins: [x, y], left, right: left + side, top, bottom, place };
    });
  const most = largest(spots.map(({ cell }) => totals[cell]));
  const radius = (count, of) =>
    count && Math.max(1.3, Math.min(0.62 * side, 12) * Math.sqrt(count / of));
  const places = spots.map((spot) => spot.place);
  const svg = Plot.plot({
    width,
    height,
    margin: 0,
    projection: { type: () => projection },
    r: { type: "identity" },
    marks: [
      Plot.geo([...outlines("countries"), ...outlines("states")], { className: "land" }),
      Plot.dot(places, {
        r: (_, at) => radius(totals[spots[at].cell], most),
        sort: null,
        fill: "currentColor",
        className: "tinted",
      }),
      Plot.dot(places, { r: 1, sort: null, fill: "currentColor", className: "picked" }),
    ],
  });
  const marks = pickedMarks(svg);
  function paint(counts, enlarge) {
    const factor = enlarge ? enlargement(most, largest(spots.map(({ cell }) => counts[cell]))) : 1;
    spots.forEach(({ cell }, at) =>
      marks[at].setAttribute("r", radius(counts[cell] * factor, most)),
    );
    return factor;
  }
  return { svg, spots, paint, key: keyOf(spots, "small to large"), describe: spansText(axes) };
}
