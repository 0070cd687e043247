// The sections below the costliest branches.

/**
 * Shows a section, or why it is empty.
 * @template {object} View
 * @param {string} id
 * @param {View | Problem} view
 * @param {(view: View, notes: HTMLElement) => void} show
 */
function showView(id, view, show) {
  const notes = byId(`${id}-notes`);
  byId(id).hidden = "problem" in view;
  if ("problem" in view) append(notes, "p", view.problem, "faint");
  else show(view, notes);
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => string} label
 * @param {(row: Row) => Point} point
 * @returns {Series[]}
 */
function seriesBy(rows, label, point) {
  return [...new Set(rows.map(label))].map((name) => ({
    label: name,
    stepped: true,
    points: rows.filter((row) => label(row) === name).map(point),
  }));
}

function showPhases() {
  const counts = seriesBy(report.cdf.rows, (row) => `Granularity ${row.granularity}`, (row) => ({ x: row.phases, y: 100 * row.share }));
  drawPlot("phases", { series: counts, xTitle: "Phases, at most", yTitle: "Percent of branches", yMax: 100, logarithmic: true });
  const lengths = seriesBy(report.lengths.rows, (row) => `${row.granularity}, ${row.heat}`, (row) => ({ x: row.length, y: 100 * row.phase_share }));
  drawPlot("lengths", { series: lengths, xTitle: "Executions, at most", yTitle: "Percent of phases", yMax: 100, logarithmic: true });
  new SortableTable(byId("phase-summary"), [
    { heading: "Granularity", value: (row) => row.granularity, format: formatCount },
    { heading: "Eligible", value: (row) => row.eligible, format: formatCount },
    { heading: "Phased", value: (row) => row.phased_share ?? 0, format: formatShare },
    { heading: "Run outside longest phases", value: (row) => row.outside_longest_share ?? 0, format: formatShare },
    { heading: "In a hot phased branch", value: (row) => row.hot_outside_share ?? 0, format: formatShare },
    { heading: "In a cold one", value: (row) => row.cold_outside_share ?? 0, format: formatShare },
  ], report.phaseSummary.rows);
}

/**
 * @param {ProgramPhases} view
 * @param {HTMLElement} notes
 */
function showProgram({ intervals, phases }, notes) {
  for (const remark of intervals.remarks) append(notes, "p", remark);
  const series = phases.rows.map(({ phase }, cluster) => ({
    label: phase,
    scattered: true,
    points: intervals.rows
      .filter((row) => row.cluster === cluster)
      .map((row) => ({ x: row.interval, y: (1000 * row.mispredicts) / row.length, label: `${phase}, ${row.function ?? "no symbol"}` })),
  }));
  drawPlot("timeline", { series, xTitle: "Interval", yTitle: `Misses per 1,000 ${intervals.summary.unit}` });
  new SortableTable(byId("program-phases"), [
    { heading: "Phase", value: (row) => row.phase },
    { heading: "Of run", value: (row) => row.weight, format: formatShare },
    { heading: "Misses", value: (row) => row.mispredicts, format: formatCount },
    { heading: "Functions", value: (row) => row.functions ?? "", className: "code" },
    { heading: "Branches", value: (row) => row.flips ?? "", className: "code" },
  ], phases.rows);
}

/** @param {DrawnFunction} drawn */
function showFunction({ picture, paths }) {
  const image = /** @type {HTMLImageElement} */ (byId("graph"));
  image.hidden = picture === null;
  byId("no-graph").hidden = picture !== null;
  // As an image, a picture can run no script.
  if (picture) image.src = `data:image/svg+xml,${encodeURIComponent(picture)}`;
  byId("path-list").replaceChildren();
  new SortableTable(byId("path-list"), [
    { heading: "Count", value: (row) => row.count, format: formatCount },
    { heading: "Definite", value: (row) => row.definite, format: formatCount },
    { heading: "Potential", value: (row) => row.potential, format: formatCount },
    { heading: "Greedy", value: (row) => (row.greedy ? "yes" : "") },
    { heading: "Path", value: (row) => row.lines, className: "code" },
  ], paths);
}

/**
 * @param {Paths} view
 * @param {HTMLElement} notes
 */
function showPaths({ overview, functions }, notes) {
  for (const remark of overview.remarks) append(notes, "p", remark);
  const menu = /** @type {HTMLSelectElement} */ (byId("function"));
  for (const { name, verdict } of functions) append(menu, "option", `${name} (edges are ${verdict})`);
  menu.addEventListener("change", () => showFunction(functions[menu.selectedIndex]));
  if (functions.length) showFunction(functions[0]);
}

/** @param {Collected<object, MemoryRow>} view */
function showMemory({ rows }) {
  new SortableTable(byId("memory-phases"), [
    { heading: "Executed", value: (row) => row.executed, format: formatCount },
    { heading: "Phases", value: (row) => row.phases, format: formatCount },
    { heading: "Of", value: (row) => `${row.access} ${row.kind}` },
    { heading: "Longest", value: (row) => `${row.longest_label} ${row.longest_dominant ?? ""}`, className: "code" },
    { heading: "Changes with", value: (row) => row.branch ?? "", className: "code" },
    { heading: "Where", value: (row) => (row.file ? `${row.file.split("/").pop()}:${row.line}` : `${row.module}+${row.address}`), className: "code" },
    { heading: "Function", value: (row) => row.function ?? "", className: "code" },
  ], rows);
}

showPhases();
// After the first screen has been drawn.
setTimeout(() => {
  showView("program", report.program, showProgram);
  showView("paths", report.paths, showPaths);
  showView("memory", report.memory, showMemory);
});
