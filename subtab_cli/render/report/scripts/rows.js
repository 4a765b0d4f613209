// A finding's rows with their values and fixes, and the file that holds them.

/** The rows that the table shows at first, and that each click on the button adds. */
const [FIRST_ROWS, MORE_ROWS] = [10, 500];

/** The header and the rows as delimited text, with the cells exactly as they are. */
function delimited({ names, cells }, delimiter) {
  const needsQuotes = (cell) => cell.includes(delimiter) || /["\r\n]/.test(cell);
  const field = (cell) => (needsQuotes(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const line = (row) => `${row.map((cell) => field(cell ?? "")).join(delimiter)}\n`;
  return [names, ...cells].map(line).join("");
}

function save(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

function button(label, onclick) {
  return Object.assign(element("button", {}, label), { onclick });
}

/** A cell's text, in which invisible characters and outer spaces show. */
function cellNode(text, isFix) {
  if (!text) return element("span.note", {}, isFix && text === null ? "not known" : "empty");
  const shown = text
    .replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]|[^\S ]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`)
    .replace(/^ +| +$/g, (spaces) => "␣".repeat(spaces.length));
  return element("bdi", {}, shown);
}

function rowNode(cells, fixes) {
  const cell = (text, at) =>
    element(fixes.includes(at) ? "td.fix" : "td", {}, cellNode(text, fixes.includes(at)));
  return element("tr", {}, cells.map(cell));
}

/** The table of a list, and the button that makes it longer. */
function growingTable({ names, cells, fixes }) {
  const head = (name, at) => element("th", { title: name }, fixes.includes(at) ? "fix" : name);
  const body = element("tbody");
  const more = button("", () => grow(MORE_ROWS));
  function grow(count) {
    const next = cells.slice(body.rows.length, body.rows.length + count);
    body.append(...next.map((row) => rowNode(row, fixes)));
    more.textContent = `Show ${whole(Math.min(MORE_ROWS, cells.length - body.rows.length))} more`;
    more.hidden = body.rows.length === cells.length;
  }
  grow(FIRST_ROWS);
  const header = element("thead", {}, element("tr", {}, names.map(head)));
  return [element("div.panel.rows.flagged", {}, element("table.listing", {}, header, body)), more];
}

function flaggedSection(at) {
  const list = flaggedLists[at];
  const [table, more] = growingTable(list);
  const name = `${report.name.replace(/\.\w+$/, "")}-finding-${at + 1}.csv`;
  const copy = button("Copy", () =>
    navigator.clipboard.writeText(delimited(list, "\t")).then(
      () => (copy.textContent = "Copied"),
      () => (copy.textContent = "The browser refused to copy"),
    ),
  );
  const download = button("Save as CSV", () => save(name, delimited(list, ",")));
  const size = plural(list.cells.length, "row");
  const which = report.findings[at].kind === "missing-records" ? " before the gaps" : "";
  const command = element("code", {}, `--flagged ${at + 1} -o rows.csv`);
  const notes = [
    list.fixes.length && "Fixes are suggestions. ",
    ["For all these rows in all columns, run the same command with ", command, "."],
  ];
  return section(
    list.complete ? `The ${size}${which}` : `The first ${size}${which}`,
    table,
    element("p.actions", {}, more, download, copy),
    element("p.note", {}, notes),
  );
}
