// The side bar, and the routing from the URL's fragment to a page.

const [nav, main] = ["nav", "main"].map((tag) => document.querySelector(tag));
let board = null;

function sideBar() {
  const entry = (href, title, ...nodes) => element("a.entry", { href, title }, nodes);
  const findings = report.findings.map((finding, at) => {
    const name = findingColumns(finding);
    const kind = element("span.note", {}, finding.kind.replaceAll("-", " "));
    const dot = element(`i.dot.${finding.severity}`, {
      role: "img",
      "aria-label": finding.severity,
    });
    return entry(
      `#finding-${at + 1}`,
      `${name}: ${findingText(finding)}`,
      dot,
      element("span.name", {}, name),
      kind,
    );
  });
  const columns = report.columns.map((own, at) =>
    entry(
      `#column-${at + 1}`,
      own.name,
      element("span.name", {}, own.name),
      element("span.note", {}, own.type),
      columnQuality(own),
    ),
  );
  const search = element("input", {
    type: "search",
    placeholder: "Filter columns and findings",
    "aria-label": "Filter",
  });
  search.oninput = () => {
    const wanted = search.value.toLowerCase();
    for (const link of [...findings, ...columns]) {
      link.hidden = !`${link.title} ${link.textContent}`.toLowerCase().includes(wanted);
    }
  };
  const list = (href, title, links) => [
    element("a.heading", { href }, title, element("span.note", {}, whole(links.length))),
    element("div.list", {}, links),
  ];
  return [
    element("a.heading", { href: "#overview" }, "Overview"),
    search,
    ...(findings.length ? list("#findings", "Findings", findings) : []),
    ...list("#columns", "Columns", columns),
  ];
}

function pageAt(fragment) {
  const [name, number] = fragment.slice(1).split("-");
  if (name === "finding" && report.findings[number - 1]) return findingPage(number - 1);
  if (name === "column" && report.columns[number - 1]) return columnPage(number - 1);
  if (name === "findings") return findingsPage();
  return name === "columns" ? schemaPage() : overviewPage();
}

function showPage() {
  const page = pageAt(location.hash);
  main.replaceChildren(...page.nodes.filter(Boolean));
  board = page.board;
  board?.draw();
  tip.hidden = true;
  for (const link of nav.querySelectorAll("a")) {
    link.ariaCurrent = link.hash === (location.hash || "#overview") ? "page" : null;
  }
  nav.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  scrollTo(0, 0);
  document.body.dataset.page = location.hash;
}

await loadCubes();
nav.append(...sideBar());
showPage();
addEventListener("hashchange", showPage);
addEventListener("resize", () => board?.draw());
addEventListener("keydown", (event) => event.key === "Escape" && board?.select(null));
