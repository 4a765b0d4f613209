// The page of all columns, and the page of one.

const columnQuality = (own) =>
  qualityBar(["valid", "invalid", "missing"].map((name) => [name, own[name]]));

/** A table whose `heads` and `rows` hold nodes or text. Numbers are aligned to the right. */
function listingTable(heads, rows) {
  const isNumber = heads.map((_, at) => at > 0 && /^-?[\d,.]+$/.test(rows[0]?.[at]));
  const cell = (tag) => (each, at) =>
    element(
      isNumber[at] ? `${tag}.number` : tag,
      {},
      Number.isInteger(each) && each > 0 ? whole(each) : each,
    );
  const head = element("thead", {}, element("tr", {}, heads.map(cell("th"))));
  const body = rows.map((row) => element("tr", {}, row.map(cell("td"))));
  return element(
    "div.panel.rows",
    {},
    element("table.listing", {}, head, element("tbody", {}, body)),
  );
}

/** A column's range and median, or its commonest values, among so many rows. */
function valuesText({ figures: { min, median, max }, top }, rows) {
  if (min) return `${min} to ${max}${median ? `, median ${median}` : ""}`;
  return top.map(([text, count]) => `${clipped(text, 24)} (${percent(count / rows)})`).join(", ");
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
  const heads = ["column", "type", "quality", "invalid", "missing", "distinct", "shape", "values"];
  const rows = report.columns.map((own, at) => [
    ...[columnLink(at), own.type, columnQuality(own), own.invalid, own.missing, own.distinct],
    ...[sparkline(own), valuesText(own, report.rows)],
  ]);
  const table = listingTable(heads, rows);
  table.querySelectorAll("tbody tr").forEach((row, at) => (row.dataset.words = columnWords(at)));
  return { nodes: [element("h1", {}, plural(rows.length, "column")), scopeNode(), table] };
}

/** The figures of the column at a position within each group. */
function groupsSection(at) {
  const names = Object.keys(report.columns[at].figures);
  const rows = report.groups.map(({ label, rows, columns: { [at]: own } }) => [
    ...[label, rows, own.invalid, own.missing, own.distinct],
    ...(names.length ? names.map((name) => own.figures[name]) : [valuesText(own, rows)]),
  ]);
  const heads = ["group", "rows", "invalid", "missing", "distinct"];
  const table = listingTable([...heads, ...(names.length ? names : ["values"])], rows);
  return section(`By ${report.by}`, table);
}

function columnPage(at) {
  const own = report.columns[at];
  const board = own.views.length ? new Board(own.views) : null;
  const counts = ["valid", "invalid", "missing", "infinite", "distinct"]
    .filter((name) => own[name])
    .map((name) => [name, whole(own[name])]);
  const facts = [...counts, ...Object.entries(own.figures)].map(([name, value]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, value)),
  );
  const findings = range(report.findings.length).filter((n) =>
    report.findings[n].columns.includes(at),
  );
  const place = `Column ${at + 1} of ${whole(report.columns.length)}`;
  const nodes = [
    element("p.note", {}, `${place} · ${own.type}, stored as ${clipped(own.stored, 80)}`),
    element("h1", { title: own.name }, own.name),
    scopeNode(),
    element("dl.panel", {}, facts),
    board && boardNode(board),
    report.groups[0]?.columns[at] && groupsSection(at),
    findings.length && section("Findings", findingList(findings)),
  ];
  return { nodes, board };
}
