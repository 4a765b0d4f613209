// Brushing and linking: rows selected in one card are highlighted in all cards of a board.

const tip = document.getElementById("tip");
/** A selection below this share of the rows is enlarged, unless Enlarge is unticked. */
const SMALL = 0.1;

class Board {
  /** `finding` is the position of the finding whose rows are highlighted at first, or null. */
  constructor(views, finding = null) {
    this.cards = views.map((view) => new Card(view));
    this.finding = finding;
    this.selection = null;
    this.words = element("span.words", { role: "status" });
    this.enlarge = element("input", { type: "checkbox", checked: "" });
    this.enlarging = element("label", {}, this.enlarge, " Enlarge");
    this.enlarging.title = "Draw a small selection larger, so that its shape shows";
    this.reset = element("button", {}, finding === null ? "Clear" : "Back to the finding");
    this.bar = element("div.selection", {}, this.words, this.enlarging, this.reset);
    this.enlarge.onchange = () => this.show();
    this.reset.onclick = () => this.select(null);
    for (const card of this.cards) listen(this, card);
  }

  /** Draw the cards. They must already be in the document. */
  draw() {
    const sizes = this.cards.map(({ stage }) => [stage.clientWidth, stage.clientHeight]);
    this.cards.forEach((card, at) => card.draw(...sizes[at]));
    this.show();
  }

  /** Select the rows in some `cells` of a card, described by `text`. Null selects none. */
  select(card, cells = [], text = "") {
    const chosen = card && new Uint8Array(card.totals.length);
    for (const cell of cells) chosen[cell] = 1;
    this.selection = cells.length ? { card, cells, chosen, text } : null;
    for (const other of this.cards) other.frame.hidden = true;
    this.show();
  }

  show() {
    const counts = this.cards.map(({ view }) => this.#picked(view));
    const rows = counts[0] && sum(counts[0]);
    const small = rows !== null && rows < SMALL * report.rows;
    this.cards.forEach((card, at) => {
      card.show(counts[at], small && this.enlarge.checked && card !== this.selection?.card);
    });
    this.bar.parentNode.classList.toggle("picking", rows !== null);
    this.enlarging.hidden = !small;
    this.reset.hidden = !this.selection;
    this.words.replaceChildren(...this.#status(rows));
  }

  #picked(view) {
    if (this.selection) return countsAmong(view, this.selection.card.view, this.selection.chosen);
    return this.finding === null ? null : countsOf(view, this.finding);
  }

  #status(rows) {
    if (rows === null)
      return ["Click or drag in a chart or its quality bar to see those rows in all charts."];
    const size = element("b", {}, `${plural(rows, "row")} (${percent(rows / report.rows)})`);
    if (!this.selection)
      return [size, ` ${this.#flaggedText(rows)}. Click or drag in a chart to select others.`];
    const { card, cells, text } = this.selection;
    if (this.finding === null) return [size, ` with ${text}`];
    const flagged = countsOf(card.view, this.finding);
    return [
      size,
      `, ${whole(sum(cells.map((cell) => flagged[cell])))} of them flagged, with ${text}`,
    ];
  }

  #flaggedText(rows) {
    const { kind, count } = report.findings[this.finding];
    if (kind === "missing-records") return "just before the gaps";
    return rows < count ? `of the ${whole(count)} that are flagged` : "flagged by this finding";
  }
}

function listen(board, card) {
  const { stage } = card;
  const pointOf = (event) => {
    const { left, top } = stage.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  const choose = (spots) => selectSpots(board, card, spots);
  let start = null;
  stage.onpointerdown = (event) => {
    if (event.button || !card.chart) return;
    start = pointOf(event);
    const spots = spotsUnder(card, start, start, event.target);
    const { card: before, cells } = board.selection ?? {};
    const again = before === card && `${cells}` === `${spots.map((spot) => spot.cell)}`;
    choose(again ? [] : spots);
    if (card.chart.spots[0]?.shape) start = null;
    else stage.setPointerCapture(event.pointerId);
  };
  stage.onpointermove = (event) => {
    const point = pointOf(event);
    if (start) choose(spotsUnder(card, start, point));
    showTip(card, start ? null : spotsUnder(card, point, point, event.target)[0], event);
  };
  stage.onpointerup = stage.onpointercancel = () => (start = null);
  stage.onpointerleave = () => (tip.hidden = true);
  stage.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!step || !card.chart) return;
    event.preventDefault();
    const { spots } = card.chart;
    const at =
      board.selection?.card === card ? spots.findIndex((s) => board.selection.chosen[s.cell]) : -1;
    choose(spots.slice(Math.max(0, Math.min(at + step, spots.length - 1))).slice(0, 1));
  };
  for (const { name, cells } of card.parts) {
    const text = `${columnName(axesOf(card.view)[0])}: ${name}`;
    card.quality
      .querySelector(`.${name}`)
      ?.addEventListener("click", () => board.select(card, cells, text));
  }
}

/** The spots that the box between two points touches, or the place whose shape is `target`. */
function spotsUnder(card, [x1, y1], [x2, y2], target) {
  return (card.chart?.spots ?? []).filter((spot) =>
    spot.shape
      ? spot.shape === target
      : spot.left <= Math.max(x1, x2) &&
        spot.right > Math.min(x1, x2) &&
        spot.top <= Math.max(y1, y2) &&
        spot.bottom > Math.min(y1, y2),
  );
}

function selectSpots(board, card, spots) {
  if (!spots.length) return board.select(null);
  board.select(
    card,
    spots.map((spot) => spot.cell),
    card.chart.describe(spots),
  );
  if (spots[0].shape) return;
  const [left, top] = ["left", "top"].map((side) => Math.min(...spots.map((spot) => spot[side])));
  const [right, bottom] = ["right", "bottom"].map((side) =>
    largest(spots.map((spot) => spot[side])),
  );
  card.frame.style = `left:${left}px;top:${top}px;width:${right - left}px;height:${bottom - top}px`;
  card.frame.hidden = false;
}

function showTip(card, spot, { clientX, clientY }) {
  tip.hidden = !spot;
  if (!spot) return;
  const [rows, picked] = [card.totals[spot.cell], card.counts?.[spot.cell]];
  tip.replaceChildren(
    element("b", {}, card.chart.describe([spot])),
    element("div", {}, `${plural(rows, "row")} (${percent(rows / report.rows)})`),
    picked
      ? element("div.chosen", {}, `${whole(picked)} selected (${percent(picked / rows)} of these)`)
      : "",
  );
  const left = Math.min(clientX + 14, innerWidth - tip.offsetWidth - 20);
  const top = Math.min(clientY + 18, innerHeight - tip.offsetHeight - 8);
  tip.style = `left:${left}px;top:${top}px`;
}
