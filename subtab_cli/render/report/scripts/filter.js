// The filter. It hides each node whose `data-words` lack its text, in the side bar and on the page.

const search = element("input", {
  type: "search",
  placeholder: "Filter columns and findings",
  "aria-label": "Filter",
});
const noMatch = element("p.note.unmatched", { "aria-live": "polite" });

const columnWords = (at) => `${report.columns[at].name} ${report.columns[at].type}`;

function findingWords({ columns, kind, severity, message }) {
  const names = columns.map((at) => report.columns[at].name);
  return [...names, kind, kind.replaceAll("-", " "), severity, message].join(" ");
}

function applyFilter() {
  const wanted = search.value.trim().toLowerCase();
  for (const node of document.querySelectorAll("[data-words]")) {
    node.hidden = !node.dataset.words.toLowerCase().includes(wanted);
  }
  noMatch.textContent = matches().length ? "" : "No column or finding matches.";
}

const matches = () => [...document.querySelectorAll("nav .entry:not([hidden])")];

/** Open the column of that very name, or else the first that matches, or else the first finding. */
function openMatch() {
  const columns = matches().filter((link) => link.hash.startsWith("#column"));
  const named = columns.find((link) => link.title.toLowerCase() === search.value.toLowerCase());
  (named ?? columns[0] ?? matches()[0])?.click();
}

search.oninput = applyFilter;
search.addEventListener("keydown", ({ key }) => key === "Enter" && search.value && openMatch());
