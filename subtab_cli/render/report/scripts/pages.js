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
const columnQuality = (own) =>
  qualityBar(["valid", "invalid", "missing"].map((name) => [name, own[name]]));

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
  const all = element("a.more", { href: "#findings" }, `All ${whole(findings.length)} findings`);
  const nodes = [
    element("h1", {}, report.name),
    element("p.lead", {}, facts.filter(Boolean).join(" · "), tally),
    findings.length
      ? section(
          "Look at these first",
          findingList(range(findings.length).slice(0, FIRST_FINDINGS)),
          findings.length > FIRST_FINDINGS && all,
        )
      : element("p.panel.clean", {}, "No findings."),
    previewOf("table", "A sub-table that stands for the whole"),
    board && boardNode(board, title),
  ];
  return { nodes, board };
}

function findingsPage() {
  const list = findingList(range(report.findings.length));
  return { nodes: [element("h1", {}, plural(report.findings.length, "finding")), list] };
}

function findingPage(at) {
  const finding = report.findings[at];
  const board = finding.views.length ? new Board(finding.views, at) : null;
  const rest = [
    "For this finding's rows, run ",
    element("code", {}, `subtab profile`),
    " with ",
    element("code", {}, `--explain ${at + 1}`),
    ".",
  ];
  const nodes = [
    element("p.note", {}, `Finding ${at + 1} of ${report.findings.length} · ${finding.kind}`),
    element("h1", {}, findingColumns(finding), badge(finding.severity)),
    element("div.lead", {}, findingText(finding), findingDetails(finding)),
    finding.columns.length > 3 && element("p.links", {}, finding.columns.map(columnLink)),
    board && boardNode(board),
    previewOf(`finding-${at + 1}`, "A sub-table of these rows") ?? element("p.note", {}, rest),
  ];
  return { nodes, board };
}

function columnPage(at) {
  const own = report.columns[at];
  const board = own.views.length ? new Board(own.views) : null;
  const counts = ["valid", "invalid", "missing", "infinite", "distinct"].filter(
    (name) => own[name],
  );
  const figures = ["min", "q1", "median", "q3", "max", "mean"].filter((name) => name in own);
  const facts = [
    ...counts.map((name) => [name, whole(own[name])]),
    ...figures.map((name) => [name, figure(own[name], own.type)]),
  ];
  const findings = range(report.findings.length).filter((n) =>
    report.findings[n].columns.includes(at),
  );
  const nodes = [
    element(
      "p.note",
      {},
      `Column ${at + 1} of ${whole(report.columns.length)} · ${own.type}, stored as ${clipped(own.stored, 80)}`,
    ),
    element("h1", {}, own.name),
    element(
      "dl.panel",
      {},
      facts.map(([name, value]) =>
        element("div", {}, element("dt", {}, name), element("dd", {}, value)),
      ),
    ),
    board && boardNode(board),
    findings.length && section("Findings", findingList(findings)),
  ];
  return { nodes, board };
}

function sparkline({ views: [view] }) {
  if (!view) return null;
  const [axis] = axesOf(view);
  const counts = [...countsOf(view).subarray(0, binCount(axis) - (axis.shape === "names"))];
  const most = largest(counts);
  return element(
    "span.spark",
    {},
    counts.map((count) => element("i", { style: `height:${barLength(count, most, 22)}px` })),
  );
}

function schemaPage() {
  const cell = (count) => element("td.number", {}, count && whole(count));
  const rows = report.columns.map((own, at) => {
    const values =
      "min" in own
        ? `${figure(own.min)} to ${figure(own.max)}, median ${figure(own.median, own.type)}`
        : own.top
            .map(([text, count]) => `${clipped(text, 24)} (${percent(count / report.rows)})`)
            .join(", ");
    const [name, type, quality, spark, rest] = [
      columnLink(at),
      own.type,
      columnQuality(own),
      sparkline(own),
      values,
    ].map((each) => element("td", {}, each));
    return element(
      "tr",
      {},
      name,
      type,
      quality,
      [own.invalid, own.missing, own.distinct].map(cell),
      spark,
      rest,
    );
  });
  const heads = [
    "column",
    "type",
    "quality",
    "invalid",
    "missing",
    "distinct",
    "shape",
    "values",
  ].map((name, at) => element(at > 2 && at < 6 ? "th.number" : "th", {}, name));
  const table = element("table.schema", {}, element("tr", {}, heads), rows);
  return {
    nodes: [element("h1", {}, plural(rows.length, "column")), element("div.panel.rows", {}, table)],
  };
}
