const INITIAL_ROW_COUNT = 50; // Sorting thousands of rows is quick. Laying them out is not.
const compareText = new Intl.Collator(undefined, { numeric: true }).compare;
const normalizeText = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

for (const section of document.querySelectorAll(".students")) {
  const [body, filter, count, showAll] = ["tbody", "input", "output", ".all"].map((s) => section.querySelector(s));
  const headers = [...section.querySelectorAll("th")];
  const rows = [...body.rows].map((element) => {
    const cells = [...element.cells].map((cell) => cell.textContent.trim());
    return { element, cells, text: normalizeText(cells.join(" ")) };
  });
  let limit = INITIAL_ROW_COUNT;

  const renderRows = (maxRowCount = limit) => {
    const words = normalizeText(filter.value).split(/\s+/);
    const matches = rows.filter((row) => words.every((word) => row.text.includes(word)));
    const shown = matches.slice(0, maxRowCount);
    body.replaceChildren();
    for (const row of shown) body.append(row.element);
    count.value = `Showing ${shown.length} of ${matches.length}${filter.value && ` that match “${filter.value}”`}`;
    showAll.hidden = shown.length === matches.length;
  };

  headers.forEach((header, column) => header.addEventListener("click", () => {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const numeric = "numeric" in header.dataset;
    const isMissing = (cell) => (numeric ? isNaN(cell) : !cell); // These come last in both directions.
    const compare = numeric ? (a, b) => a - b || 0 : compareText;
    rows.sort(({ cells: { [column]: a } }, { cells: { [column]: b } }) => isMissing(a) - isMissing(b) || sign * compare(a, b));
    renderRows((limit = INITIAL_ROW_COUNT));
  }));
  filter.addEventListener("input", () => renderRows((limit = INITIAL_ROW_COUNT)));
  showAll.addEventListener("click", () => renderRows((limit = Infinity)));
  addEventListener("beforeprint", () => renderRows(Infinity));
  addEventListener("afterprint", () => renderRows());

  renderRows();
  section.querySelector(".tools").hidden = false;
}

// For browsers in which a style sheet cannot expand <details>.
addEventListener("beforeprint", () => {
  const collapsed = document.querySelectorAll("details:not([open])");
  for (const details of collapsed) details.open = true;
  addEventListener("afterprint", () => collapsed.forEach((details) => (details.open = false)), { once: true });
});
