// The pages. Each is { nodes, board }, where `board` links the page's charts if it has any.

const FIRST_FINDINGS = 5;
const SEVERITIES = ["error", "warning", "info"];
const HEADINGS = {
  own: "Values",
  anomaly: "What goes with the flagged rows",
  values: "What goes with the values",
  pair: "Seen together",
};

const isSampled = report.sampledRows < report.rows;
const SAMPLED = `Counts are exact. What goes with what was judged on a sample of ${whole(report.sampledRows)} rows.`;
const RANKED =
  "Related columns are ranked by mutual information: at distance 0 a column tells all, and at 1 nothing.";

const section = (title, ...nodes) => element("section", {}, element("h2", {}, title), nodes);
const badge = (severity, text = severity) => element(`span.badge.${severity}`, {}, text);

function findingColumns({ columns }) {
  const names = columns.slice(0, 3).map((at) => report.columns[at].name);
  const more = columns.length > 3 ? ` and ${columns.length - 3} more` : "";
  return names.join(", ") + more || "Whole rows";
}

function findingText({ kind, count, message }) {
  if (kind === "missing-records") return message;
  return `${plural(count, "row")} (${percent(count / report.rows)}), ${message}`;
}

function findingDetails({ examples, cause, kind, severity }) {
  const quoted = kind === "extreme" && severity === "info" ? [] : examples;
  return [
    quoted.length &&
      element(
        "div.examples",
        {},
        quoted.map((text) => element("code", {}, text)),
      ),
    cause && element("div.cause", {}, cause),
  ];
}

function findingList(positions) {
  const items = positions.map((at) => {
    const finding = report.findings[at];
    const name = element("b", {}, findingColumns(finding));
    const body = element("div", {}, name, `: ${findingText(finding)}`, findingDetails(finding));
    return element("a.finding", { href: `#finding-${at + 1}` }, badge(finding.severity), body);
  });
  const estimated = isSampled && positions.some((at) => report.findings[at].cause);
  return element(
    "div",
    {},
    element("div.panel", {}, items),
    estimated && element("p.note", {}, SAMPLED),
  );
}

function previewOf(name, title) {
  const rows = document.getElementById(`rows-${name}`)?.content.cloneNode(true);
  for (const node of rows?.querySelectorAll("th, td, div, b") ?? []) {
    const texts = [...node.childNodes].filter((child) => child instanceof Text);
    for (const text of texts) text.replaceWith(...textNodes(text.data));
  }
  return rows && section(title, element("div.panel.rows", {}, rows));
}

/** A board's cards under a heading for each reason, or, given a `title`, all under that. */
function boardNode(board, title) {
  const grid = (cards) =>
    element(
      "div.cards",
      {},
      cards.map((card) => card.node),
    );
  if (title) return element("section", {}, element("h2", {}, title), board.bar, grid(board.cards));
  const groups = Object.keys(HEADINGS).map((reason) => {
    const cards = board.cards.filter((card) => card.view.reason === reason);
    const heading = element("h2", {}, HEADINGS[reason]);
    return (
      cards.length &&
      element(
        "div.group",
        { style: `--cards:${cards.length * (reason === "pair" ? 1.5 : 1)}` },
        heading,
        grid(cards),
      )
    );
  });
  const ranked = board.cards.some((card) => card.view.distance !== null);
  const method = isSampled ? `${RANKED} ${SAMPLED}` : RANKED;
  return element(
    "section",
    {},
    board.bar,
    element("div.groups", {}, groups),
    ranked && element("p.note", {}, method),
  );
}

/** The options that chose what was profiled. */
function scopeNode() {
  const parts = Object.entries(report.scope).map(([name, text]) =>
    element("span", {}, `${name} `, element("code", {}, text)),
  );
  return parts.length && element("p.scope", {}, parts);
}

function overviewPage() {
  const { findings, columns, rows, views } = report;
  const tally = SEVERITIES.map((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return (
      count && badge(severity, severity === "info" ? `${count} info` : plural(count, severity))
    );
  });
  const missing = sum(columns.map((own) => own.missing));
  const facts = [
    `${plural(rows, "row")} × ${plural(columns.length, "column")}`,
    missing && `${percent(missing / rows / columns.length)} of cells missing`,
    report.by && `checked within each ${report.by}`,
  ];
  const board = views.length ? new Board(views) : null;
  const drawn = views.filter((view) => view.chart === "single").length;
  const title =
    drawn < columns.length ? `${drawn} of the ${whole(columns.length)} columns` : "Columns";
  const events = report.events.map((text) => element("li", {}, text));
  const all = element("a.more", { href: "#findings" }, `All ${whole(findings.length)} findings`);
  const nodes = [
    element("h1", {}, report.name),
    scopeNode(),
    element("p.lead", {}, facts.filter(Boolean).join(" · "), tally),
    findings.length
      ? section(
          "Look at these first",
          findingList(range(findings.length).slice(0, FIRST_FINDINGS)),
          findings.length > FIRST_FINDINGS && all,
        )
      : element("p.panel.clean", {}, "No findings."),
    report.events.length &&
      section("Mended or skipped in reading", element("ul.panel", {}, events)),
    previewOf("table", "A sub-table that stands for the whole"),
    board && boardNode(board, title),
  ];
  return { nodes, board };
}

function findingsPage() {
  const list = findingList(range(report.findings.length));
  list.querySelectorAll(".finding").forEach((item, at) => {
    item.dataset.words = findingWords(report.findings[at]);
  });
  const title = element("h1", {}, plural(report.findings.length, "finding"));
  return { nodes: [title, scopeNode(), list] };
}

function findingPage(at) {
  const finding = report.findings[at];
  const board = finding.views.length ? new Board(finding.views, at) : null;
  const nodes = [
    element("p.note", {}, `Finding ${at + 1} of ${report.findings.length} · ${finding.kind}`),
    element("h1", {}, findingColumns(finding), badge(finding.severity)),
    scopeNode(),
    element("div.lead", {}, findingText(finding), findingDetails(finding)),
    finding.columns.length > 3 && element("p.links", {}, finding.columns.map(columnLink)),
    flaggedSection(at),
    board && boardNode(board),
    previewOf(`finding-${at + 1}`, "A sub-table of these rows"),
  ];
  return { nodes, board };
}
