// The report's content, and how it is put into words and elements.

const report = JSON.parse(document.getElementById("content").textContent);

const RTL = "\\u0590-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc";
/** Words that run from right to left, as far as the punctuation that parts two names or values. */
const RTL_RUN = new RegExp(`([${RTL}](?:[^A-Za-z→↑·:;,=<>()"]*[${RTL}])?)`);

/** A column's name is cut to this length, to leave room for the words around it. */
const LONGEST_NAME = 60;
const LONG_NAMES = report.columns.map((own) => own.name).filter((n) => n.length > LONGEST_NAME);

/** Text as nodes, with long names cut, and with each right-to-left value kept in its place. */
function textNodes(text) {
  for (const name of LONG_NAMES) text = text.replaceAll(name, () => clipped(name, LONGEST_NAME));
  return text.split(RTL_RUN).map((part, at) => (at % 2 ? element("bdi", {}, part) : part));
}

/** An element. Strings among its children become text nodes, so nothing is ever markup. */
function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  const nodes = (child) => (typeof child === "string" && tag !== "bdi" ? textNodes(child) : child);
  made.append(...children.flat(2).flatMap(nodes).filter(Boolean));
  return made;
}

const range = (length) => Array.from({ length }, (_, at) => at);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);

const whole = new Intl.NumberFormat("en-US").format;
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 })
  .format;
const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

function clipped(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "11px system-ui, sans-serif";
/** The width in pixels of a label in a chart. */
const widthOf = (text) => ruler.measureText(text).width;

/** A label, clipped to a width in pixels. */
function fitted(text, room) {
  let most = [...text].length;
  while (most > 1 && widthOf(clipped(text, most)) > room) most--;
  return clipped(text, most);
}

/** A percentage that is never rounded to 0% or 100%. */
function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share > 0.999 && share < 1) return ">99.9%";
  const fine = (share > 0 && share < 0.0095) || (share > 0.99 && share < 1);
  return `${(100 * share).toFixed(fine ? 1 : 0)}%`;
}

const hasEdges = (axis) => axis.shape === "ranges" || axis.shape === "moments";
const binCount = (axis) => axis.size - axis.extras.length;
const columnName = (axis) => report.columns[axis.column].name;

const DAY_IN_MS = 86400000;
const isDay = (mark) => /^\d{4}-\d\d-\d\d$/.test(mark);

/** The label of an axis's bins from `first` to `last`, in the style of `Range.label` in Python. */
function binsText(axis, first, last = first) {
  const spell = (mark) =>
    axis.shape === "ranges" && /^-?\d{5,15}$/.test(mark) ? whole(mark) : mark;
  if (!hasEdges(axis)) {
    if (first === last) return axis.marks[first];
    const ends = [axis.marks[first], axis.marks[last]];
    return axis.shape === "steps"
      ? ends.join(" to ")
      : axis.marks.slice(first, last + 1).join(", ");
  }
  const [low, high] = [axis.marks[first], axis.marks[last + 1]].map(spell);
  const counting = axis.note === "length" || report.columns[axis.column].type === "integer";
  if (low && high && counting && Number.isSafeInteger(+axis.marks[last + 1])) {
    return [...new Set([low, spell(`${axis.marks[last + 1] - 1}`)])].join(" to ");
  }
  if (report.columns[axis.column].type === "date" && isDay(low) && isDay(high)) {
    const lastDay = new Date(Date.parse(high) - DAY_IN_MS).toISOString().slice(0, 10);
    return [...new Set([low, lastDay])].join(" to ");
  }
  if (low && high) return `${low} to <${high}`;
  return low ? `>= ${low}` : high ? `< ${high}` : "any";
}

/** The marks of an axis, as short as they can be while they stay exact. */
function shortMarks({ shape, marks }) {
  const given = marks.filter(Boolean);
  if (shape === "moments") {
    const ending = [/-01-01$/, /(?<=^\d+-\d+)-01$/].find((end) => given.every((m) => end.test(m)));
    return marks.map((mark) => mark.replace(ending ?? "", ""));
  }
  const size = largest(given.map(Math.abs));
  if (!(size >= 1e4 && size < 1e15)) return marks;
  const exact = given.every((mark) => +(+mark).toPrecision(3) === +mark);
  return exact ? marks.map((mark) => mark && compact(mark)) : marks;
}
