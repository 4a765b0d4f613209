// A card holds one view: its title, a quality bar, the chart and a caption.

function chartOf(view, totals, ...size) {
  const [axis] = axesOf(view);
  if (view.chart === "map")
    return (view.axes.length > 1 ? dotMap : choropleth)(view, totals, ...size);
  if (view.chart !== "single") {
    const draw = view.chart === "scatter" ? scatter : multiples;
    return filledCells(view, totals).length ? draw(view, totals, ...size) : null;
  }
  const isListed = axis.shape === "names" || (axis.shape === "steps" && binCount(axis) <= 3);
  if (!sum(totals.subarray(0, binCount(axis)))) return null;
  return (isListed ? bars : histogram)(view, totals, ...size);
}

function columnLink(at) {
  const { name } = report.columns[at];
  return element("a", { href: `#column-${at + 1}`, title: name }, name);
}

function titleOf(view) {
  const [first, second] = axesOf(view);
  if (!second) return [columnLink(first.column)];
  const [across, other] = [columnLink(first.column), columnLink(second.column)];
  if (view.chart === "multiples") return [across, " for each ", other];
  return view.chart === "map" ? [other, " and ", across] : [other, " ↑ against ", across, " →"];
}

function noteOf(view) {
  const axes = axesOf(view);
  const notes = [...new Set(axes.map((axis) => axis.note))].filter(Boolean);
  if (view.distance !== null) notes.push(`distance ${view.distance.toFixed(2)}`);
  if (view.chart === "multiples") notes.push("each to its own height");
  return notes.join(" · ") || (view.chart === "single" ? report.columns[axes[0].column].type : "");
}

/** A stacked bar of parts, each [name, count]. Every part has a minimum width. */
function qualityBar(parts, tag = "span") {
  const shown = parts.filter(([, count]) => count);
  const pieces = shown.map(([name, count]) => {
    const label = `${name}: ${plural(count, "row")} (${percent(count / report.rows)})`;
    const style = `flex-grow:${(100 * count) / report.rows}`;
    return element(`${tag}.${name}`, { title: label, "aria-label": label, style });
  });
  return element("span.quality", {}, pieces);
}

class Card {
  constructor(view) {
    this.view = view;
    this.totals = countsOf(view);
    this.counts = null;
    this.parts = this.#parts();
    const sizes = this.parts.map(({ name, cells }) => [
      name,
      sum(cells.map((c) => this.totals[c])),
    ]);
    this.quality = this.parts.length ? qualityBar(sizes, "button") : null;
    this.stage = element("div.stage", { tabindex: 0, role: "img" });
    this.caption = element("figcaption");
    const title = element("h3", {}, titleOf(view));
    this.stage.setAttribute("aria-label", `${title.textContent}; arrow keys select`);
    const head = element("header", {}, title, element("span.note", {}, noteOf(view)));
    const kind = view.chart === "single" ? "figure.card" : `figure.card.large.${view.chart}`;
    this.node = element(kind, {}, head, this.quality, this.stage, this.caption);
  }

  /** The parts of the quality bar, such as valid, invalid and missing cells. */
  #parts() {
    if (this.view.axes.length > 1) return [];
    const [axis] = axesOf(this.view);
    const extras = axis.extras.map((name, at) => ({ name, cells: [binCount(axis) + at] }));
    return [{ name: "valid", cells: range(binCount(axis)) }, ...extras];
  }

  draw(...size) {
    this.chart = chartOf(this.view, this.totals, ...size);
    this.frame = element("div.frame", { hidden: "" });
    this.stage.replaceChildren(
      this.chart?.svg ?? element("p.note", {}, "No values to draw"),
      this.frame,
    );
  }

  /** Draw a frame around the `chosen` cells, or none. Places have no frame. */
  enclose(chosen) {
    const spots = (this.chart?.spots ?? []).filter((spot) => chosen?.[spot.cell] && !spot.shape);
    this.frame.hidden = !spots.length;
    const [left, top] = ["left", "top"].map((side) => Math.min(...spots.map((s) => s[side])));
    const [right, bottom] = ["right", "bottom"].map((side) => largest(spots.map((s) => s[side])));
    this.frame.style = `left:${left}px;top:${top}px;width:${right - left}px;height:${bottom - top}px`;
  }

  /** Highlight `counts[cell]` rows in each cell. Null clears the highlight. */
  show(counts, enlarge) {
    this.counts = counts;
    const factor = this.chart?.paint(counts ?? new Float64Array(this.totals.length), enlarge);
    const notes = this.#undrawn(counts ?? this.totals).filter(([, count]) => count);
    const texts = notes.map(([name, count]) => `${whole(count)} ${name}`);
    if (this.chart?.key) texts.unshift(this.chart.key(counts ?? this.totals));
    if (factor > 1) texts.push(`drawn ×${whole(factor)}`);
    this.caption.textContent = texts.filter(Boolean).join(" · ");
    for (const { name, cells } of this.parts.slice(1)) {
      const share = counts ? counts[cells[0]] / this.totals[cells[0]] : 0;
      this.quality.querySelector(`.${name}`)?.style.setProperty("--share", `${100 * share}%`);
    }
  }

  /** The rows that the chart cannot draw, as [reason, count]. */
  #undrawn(counts) {
    const rest = counts.slice();
    for (const { cell } of this.chart?.spots ?? []) rest[cell] = 0;
    const extras = this.parts.slice(1).map(({ name, cells }) => [name, rest[cells[0]]]);
    const others = sum(rest) - sum(extras.map(([, count]) => count));
    const reasons = new Set(axesOf(this.view).flatMap((axis) => axis.extras));
    const reason = this.view.chart === "map" ? "not on the map" : [...reasons].join(" or ");
    return [...extras, [reason, others]];
  }
}
