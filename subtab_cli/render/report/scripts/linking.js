// Brushing and linking: rows selected in one card are highlighted in all cards of a board.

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
    this.show();
  }

  show() {
    const counts = this.cards.map(({ view }) => this.#picked(view));
    const rows = counts[0] && sum(counts[0]);
    const small = rows !== null && rows < SMALL * report.rows;
    this.cards.forEach((card, at) => {
      const isSource = card === this.selection?.card;
      card.show(counts[at], small && this.enlarge.checked && !isSource);
      card.enclose(isSource ? this.selection.chosen : null);
    });
    this.bar.parentNode.classList.toggle("picking", rows !== null);
    this.enlarging.hidden = !small;
    this.reset.hidden = !this.selection;
    this.words.replaceChildren(element("span", {}, this.#status(rows)));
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
