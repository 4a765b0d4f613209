// The side bar, and the routing from the URL's fragment to a page.

const [nav, main] = ["nav", "main"].map((tag) => document.querySelector(tag));
/** The page of each entry in the browser's history, with where it was scrolled to. */
const visited = new Map();
let page = null;

function sideBar() {
  const entry = (href, title, words, ...nodes) =>
    element("a.entry", { href, title, "data-words": words }, nodes);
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
      findingWords(finding),
      dot,
      element("span.name", {}, name),
      kind,
    );
  });
  const columns = report.columns.map((own, at) =>
    entry(
      `#column-${at + 1}`,
      own.name,
      columnWords(at),
      element("span.name", {}, own.name),
      element("span.note", {}, own.type),
      columnQuality(own),
    ),
  );
  const list = (href, title, links) => [
    element("a.heading", { href }, title, element("span.note", {}, whole(links.length))),
    element("div.list", {}, links),
  ];
  return [
    element("a.heading", { href: "#overview" }, "Overview"),
    search,
    noMatch,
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

/** Show the page of the current address. Back and Forward show one as it was left. */
function showPage() {
  if (page) page.scrolled = scrollY;
  if (!visited.has(history.state)) {
    history.replaceState(`${performance.timeOrigin} ${visited.size}`, "");
    visited.set(history.state, pageAt(location.hash));
  }
  page = visited.get(history.state);
  main.replaceChildren(...page.nodes.filter(Boolean));
  applyFilter();
  page.board?.draw();
  tip.hidden = true;
  for (const link of nav.querySelectorAll("a")) {
    link.ariaCurrent = link.hash === (location.hash || "#overview") ? "page" : null;
  }
  nav.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  scrollTo(0, page.scrolled ?? 0);
  document.body.dataset.page = location.hash;
}

const flaggedLists = await inflated(report.lists).json();
await loadCubes();
history.scrollRestoration = "manual";
nav.append(...sideBar());
showPage();
addEventListener("hashchange", showPage);
addEventListener("resize", () => page.board?.draw());
addEventListener("keydown", (event) => event.key === "Escape" && page.board?.select(null));
