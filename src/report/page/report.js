const report = /** @type {ReportData} */ (pageData());

function showOverview() {
  const { summary, remarks } = report.overview;
  document.title = `bough: ${summary.command ?? "report"}`;
  byId("command").textContent = summary.command;
  /** @type {[string, string | false][]} */
  const entries = [
    ["Mispredictions", formatCount(summary.mispredicts)],
    ["Estimated share of time", summary.time_share !== null && formatShare(summary.time_share)],
    ["Per 1,000 instructions", summary.mpki !== null && summary.mpki.toFixed(2)],
    ["Conditional branches", formatCount(summary.conditional_branches)],
    ["Instructions", summary.instructions !== null && formatCount(summary.instructions)],
    ["Model", summary.model],
  ];
  for (const [name, value] of entries) {
    if (value === false) continue;
    const entry = append(byId("figures"), "div");
    append(entry, "dt", name);
    append(entry, "dd", value);
  }
  for (const remark of remarks) append(byId("remarks"), "p", remark);
}

/** @param {Finding} finding */
function showTimelines(finding) {
  const count = finding.takenPerMille.length;
  byId("timelines").hidden = count === 0;
  if (count === 0) return;
  /** @param {number[]} values */
  const points = (values) =>
    values.map((value, i) => ({ x: Math.round(((i + 0.5) / count) * finding.timedExecutions), y: value / 10 }));
  const taken = { label: "Taken", points: points(finding.takenPerMille) };
  const average = finding.takenPerMille.reduce((sum, value) => sum + value) / count;
  const level = { label: "Average", points: points(Array(count).fill(average)), dashed: true };
  const missed = { label: "Mispredicted", points: points(finding.missedPerMille) };
  const axes = { xTitle: "Executions of this branch", yTitle: "Percent", yMax: 100 };
  drawPlot("bias", { ...axes, series: [taken, level] });
  drawPlot("misses", { ...axes, series: [taken, missed] });
}

/** @param {Finding} finding */
function whyNoSource({ file, line }) {
  if (!file || !line) return "No source line is known. Build with -g, or install debug symbols.";
  const { problem, lines } = report.files[file];
  if (problem) return `${file} ${problem}.`;
  return line in lines ? "" : `This page does not hold line ${line} of ${file}.`;
}

/** @param {string} file */
function missesByLine(file) {
  /** @type {Map<number, {misses: number, causes: Set<string>}>} */
  const lines = new Map();
  for (const finding of report.findings) {
    if (finding.file !== file) continue;
    const entry = lines.get(finding.line) ?? { misses: 0, causes: new Set() };
    entry.misses += finding.mispredicts;
    entry.causes.add(finding.cause);
    lines.set(finding.line, entry);
  }
  return lines;
}

/** @param {Finding} finding */
function showSource(finding) {
  const view = byId("source");
  const excuse = whyNoSource(finding);
  byId("no-source").textContent = excuse;
  view.hidden = excuse !== "";
  view.replaceChildren();
  if (excuse || !finding.file) return;

  const notes = missesByLine(finding.file);
  const most = Math.max(1, ...[...notes.values()].map(({ misses }) => misses));
  const table = append(view, "table");
  let previous = 0;
  for (const [key, text] of Object.entries(report.files[finding.file].lines)) {
    const line = Number(key);
    if (previous && line > previous + 1) append(append(table, "tr"), "td", "⋮", "faint number");
    previous = line;
    const note = notes.get(line);
    const row = append(table, "tr");
    append(row, "td", key, "faint number");
    const misses = append(row, "td", note ? formatCount(note.misses) : "", "number");
    if (note) misses.style.background = `rgba(var(--heat), ${(0.5 * note.misses) / most})`;
    append(row, "td", note ? [...note.causes].join(", ") : "", "faint");
    append(row, "td", text ?? "");
    if (line === finding.line) row.setAttribute("aria-current", "true");
  }
  const current = /** @type {HTMLElement} */ (table.querySelector("[aria-current]"));
  view.scrollTop = current.offsetTop - view.clientHeight / 2;
}

/**
 * @param {Finding} finding
 * @param {HTMLElement} row
 */
function choose(finding, row) {
  byId("branches").querySelector("[aria-current]")?.removeAttribute("aria-current");
  row.setAttribute("aria-current", "true");
  makeTabStop(row);
  byId("detail").hidden = false;
  byId("title").textContent = `${finding.where}${finding.function ? ` in ${finding.function}` : ""}: ${finding.cause}`;
  byId("evidence").textContent = finding.evidence;
  byId("advice").textContent = finding.advice;
  byId("context").textContent = finding.context;
  showTimelines(finding);
  showSource(finding);
}

/**
 * Tab reaches one row, and the arrow keys the rest.
 * @param {HTMLElement} row
 */
function makeTabStop(row) {
  byId("branches").querySelector("tr[tabindex='0']")?.setAttribute("tabindex", "-1");
  row.tabIndex = 0;
}

/** @type {TableColumn<Finding>[]} */
const branchColumns = [
  { heading: "Misses", value: (row) => row.mispredicts, format: formatCount },
  { heading: "Of all", value: (row) => row.mispredicts / (report.overview.summary.mispredicts || 1), format: formatShare },
  { heading: "Executed", value: (row) => row.executed, format: formatCount },
  { heading: "Missed", value: (row) => row.mispredicts / row.executed, format: formatShare },
  { heading: "Cause", value: (row) => row.cause },
  { heading: "Taken over time", value: (row) => row.sparkline, className: "code spark" },
  { heading: "Where", value: (row) => row.where, className: "code" },
  { heading: "Function", value: (row) => row.function ?? "", className: "code" },
];

/** @param {SortableTable<Finding>} table */
function setUpSearch(table) {
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const { row, element } of table.entries) {
      const text = [row.where, row.function, row.module, row.file, row.cause].join(" ").toLowerCase();
      element.hidden = !words.every((word) => text.includes(word));
    }
    const shown = table.entries.filter(({ element }) => !element.hidden);
    if (shown.length) makeTabStop(shown[0].element);
    byId("shown").textContent = `${formatCount(shown.length)} of ${formatCount(report.overview.summary.branches)}`;
  };
  search.addEventListener("input", filter);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === search) return;
    event.preventDefault();
    search.focus();
  });
  filter();
}

function showBranches() {
  const table = new SortableTable(byId("branches"), branchColumns, report.findings);
  for (const { row, element } of table.entries) {
    element.tabIndex = -1;
    element.addEventListener("focus", () => choose(row, element));
  }
  table.body.addEventListener("keydown", (event) => {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    const shown = table.entries.map(({ element }) => element).filter((element) => !element.hidden);
    const index = shown.findIndex((element) => element === event.target);
    shown[index + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
  });
  setUpSearch(table);
  // Laying out every row would take most of the page's time to open.
  table.body.classList.add("first-rows");
  for (const use of ["pointerover", "focusin", "wheel", "scroll", "input"])
    table.body.closest("section")?.addEventListener(use, () => table.body.classList.remove("first-rows"), true);
  if (table.entries.length) choose(table.entries[0].row, table.entries[0].element);
}

setUpTheme();
showOverview();
showBranches();
