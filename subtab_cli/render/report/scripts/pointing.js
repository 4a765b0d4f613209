// Selecting in a card with a mouse, a finger or the keys, and the tip that gives a mark's counts.

const tip = document.getElementById("tip");
/** A finger that moves fewer pixels sideways than this taps or scrolls, and does not drag. */
const TOUCH_SLOP = 12;
/** The pixels between the points at which a box is tested against the shape of a place. */
const PROBE_STEP = 3;

function listen(board, card) {
  listenToPointer(board, card);
  card.stage.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!step || !card.chart) return;
    event.preventDefault();
    const { spots } = card.chart;
    const at =
      board.selection?.card === card ? spots.findIndex((s) => board.selection.chosen[s.cell]) : -1;
    const next = Math.max(0, Math.min(at + step, spots.length - 1));
    selectSpots(board, card, spots.slice(next, next + 1));
  };
  for (const { name, cells } of card.parts) {
    const text = `${columnName(axesOf(card.view)[0])}: ${name}`;
    card.quality
      .querySelector(`.${name}`)
      ?.addEventListener("click", () => board.select(card, cells, text));
  }
}

/** Nothing is selected on a press, since a finger's press may turn out to start a scroll. */
function listenToPointer(board, card) {
  const { stage } = card;
  const pointOf = (event) => {
    const { left, top } = stage.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  let [start, dragging] = [null, false];
  stage.onpointerdown = (event) => {
    if (event.button || !card.chart) return;
    [start, dragging] = [pointOf(event), false];
    stage.setPointerCapture(event.pointerId);
  };
  stage.onpointermove = (event) => {
    const point = pointOf(event);
    if (!start) return showTip(card, spotAt(card, point), event);
    const [across, down] = point.map((value, at) => Math.abs(value - start[at]));
    dragging ||= event.pointerType === "touch" ? across > TOUCH_SLOP + down : across + down > 2;
    if (dragging) selectSpots(board, card, spotsUnder(card, start, point));
    tip.hidden = true;
  };
  stage.onpointerup = (event) => {
    if (start && !dragging) {
      const spot = spotAt(card, start);
      const { card: before, cells } = board.selection ?? {};
      const again = before === card && `${cells}` === `${spot?.cell}`;
      selectSpots(board, card, spot && !again ? [spot] : []);
      showTip(card, spot, event);
    }
    start = null;
  };
  stage.onpointercancel = () => (start = null);
  // A finger leaves as it lifts, so its tip stays until the next touch or scroll.
  stage.onpointerleave = (event) => (tip.hidden ||= event.pointerType !== "touch");
}

/** The spot at a point. Of several, that is the last, which is drawn on top. */
const spotAt = (card, point) => spotsUnder(card, point, point).at(-1);

/** The spots that the box between two points touches. */
function spotsUnder(card, [x1, y1], [x2, y2]) {
  const [left, right] = [Math.min(x1, x2), Math.max(x1, x2)];
  const [top, bottom] = [Math.min(y1, y2), Math.max(y1, y2)];
  return (card.chart?.spots ?? []).filter((spot) =>
    spot.shape
      ? touches(spot.shape, { left, right, top, bottom })
      : spot.left <= right && spot.right > left && spot.top <= bottom && spot.bottom > top,
  );
}

function touches(shape, { left, right, top, bottom }) {
  const { x, y, width, height } = shape.getBBox();
  for (let px = Math.max(left, x); px <= Math.min(right, x + width); px += PROBE_STEP) {
    for (let py = Math.max(top, y); py <= Math.min(bottom, y + height); py += PROBE_STEP) {
      if (shape.isPointInFill(new DOMPoint(px, py))) return true;
    }
  }
  return false;
}

function selectSpots(board, card, spots) {
  if (!spots.length) return board.select(null);
  const cells = spots.map((spot) => spot.cell);
  board.select(card, cells, card.chart.describe(spots));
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
  const left = Math.max(0, Math.min(clientX + 14, innerWidth - tip.offsetWidth - 20));
  const top = Math.min(clientY + 18, innerHeight - tip.offsetHeight - 8);
  tip.style = `left:${left}px;top:${top}px`;
}

for (const type of ["scroll", "pointerdown"]) addEventListener(type, () => (tip.hidden = true));
