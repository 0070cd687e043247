// One function: its code, its callers and callees, its branches and its paths.
import { append, formatCount, formatShare, section, showFigures } from "dom";
import { rowsOf } from "data";
import { gatherCalls } from "flame";
import { drawCode, drawSource } from "listing";
import { branches, drawBranches, drawCalls, formatCost, formatEstimate, functionColumn, functions, linkFunction, report, root, verdicts, whole } from "run";
import { addressOf, choices, chosen, control, link, metric, metricNames } from "state";
import { drawTable } from "table";
import { describeReasons } from "why";

/** @type {<Row extends {function: number}>(table: Collected<Row>, id: number) => Row[]} */
const rowsFor = (table, id) => rowsOf({ ...table, rows: table.rows.filter((cells) => cells[table.columns.indexOf("function")] === id) });

/**
 * @param {HTMLElement} cell
 * @param {Numbered<BranchRow>[]} here
 */
function linkBranches(cell, here) {
  for (const { id, mispredicts } of here.slice(0, 3))
    if (mispredicts > 0) link(cell, verdicts.get(id)?.cause ?? "branch", addressOf({ branch: id })).className = "tag";
}

/**
 * @param {Element} parent
 * @param {number} id
 * @param {BranchRow | null} focus
 */
export function drawListing(parent, id, focus) {
  const box = append(parent, "section", "", "code");
  const own = branches.filter((branch) => branch.function === id);
  const [lines, code] = [rowsFor(report.lines, id), rowsFor(report.code, id)];
  const line = focus?.line && focus.file !== null ? { file: focus.file, line: focus.line } : null;
  const hasText = [...lines, ...(line ? [line] : [])].some((row) => row.line in report.files[row.file].lines);
  const kind = chosen("code") ?? (hasText || code.length === 0 ? "source" : "machine");
  choices(append(box, "h3"), "code", { source: "Source", machine: "Machine code" }, kind);
  if (kind === "source" && (lines.length || line)) {
    drawSource(box, report.files, lines, whole.cycles, line, (cell, file, number) =>
      linkBranches(cell, own.filter((branch) => branch.file === file && branch.line === number)),
    );
  } else if (kind === "machine" && code.length) {
    drawCode(box, report.files, code, whole.cycles, chosen("at") ?? focus?.address ?? null, (cell, row) => {
      if (row.callee === id && !row.text.startsWith("call")) control(cell, "go", { code: "machine", at: row.target }, `go ${row.address}`).className = "tag";
      else if (row.callee !== null) Object.assign(linkFunction(cell, row.callee), { className: "tag", textContent: "open" });
      linkBranches(cell, own.filter((branch) => branch.address === row.address));
    });
  } else if (kind === "source" && !own.some((branch) => branch.line)) {
    append(box, "p", "No source lines are known here. Build with -g, or install debug symbols.", "faint");
  } else {
    append(box, "p", `This page holds the code of the costliest functions only. Use bough annotate${kind === "source" ? "" : " --asm"} --function NAME.`, "faint");
  }
}

/**
 * @param {Element} parent
 * @param {"caller" | "callee"} end
 * @param {CallRow[]} calls
 */
function drawEnds(parent, end, calls) {
  const by = metric();
  /** @type {TableColumn<CallRow>[]} */
  const columns = [
    { heading: "Total", hint: `The run's ${by} under these calls`, value: (row) => row[by] / whole[by], format: formatShare },
    { heading: metricNames[by], value: (row) => row[by], format: formatCost },
    { heading: "Calls", value: (row) => row.calls, format: formatCount },
    functionColumn((row) => row[end]),
  ];
  drawTable(parent, `${end}s`, columns, calls, 6);
}

/**
 * @param {Element} parent
 * @param {number} id
 */
function drawPaths(parent, id) {
  const box = section(parent, "Hottest paths");
  const view = report.paths;
  if (typeof view === "string") return void append(box, "p", view, "faint");
  const found = view.functions.find((entry) => entry.function === id);
  if (!found) return void append(box, "p", "This page holds the paths of the busiest functions only. Use bough paths --function NAME.", "faint");
  const sample = view.share < 1 ? ` They are from ${formatShare(view.share)} of the run; bough paths counts them all.` : "";
  append(box, "p", `A path runs from the function's entry, or a loop's head, to a return or the loop's end. An edge profile's guess at the hottest is ${found.verdict}.${sample}`, "faint");
  drawTable(box, "paths", [
    { heading: "Share", value: (row) => row.share, format: formatShare },
    { heading: view.share < 1 ? "Seen" : "Count", value: (row) => row.count, format: formatCount },
    { heading: "Greedy", hint: "The path that the commonest edges suggest", value: (row) => (row.greedy ? "yes" : "") },
    { heading: "Path", value: (row) => row.lines, className: "name" },
  ], rowsOf(found.paths));
  if (found.lacks_graphviz) append(box, "p", "There is no graph, as Graphviz could not be run when this page was made.", "faint");
  if (!found.picture) return;
  const frame = append(box, "div", "", "scroll graph");
  frame.tabIndex = 0;
  // As an image, a picture can run no script.
  Object.assign(append(frame, "img"), { alt: "The function's graph, with its hottest paths", src: `data:image/svg+xml,${encodeURIComponent(found.picture)}` });
}

/**
 * @param {HTMLElement} main
 * @param {Numbered<FunctionRow>} row
 */
export function drawFunction(main, row) {
  const head = append(main, "section");
  append(append(head, "h2", row.name), "small", ` in ${row.module ?? "no module"}`);
  showFigures(head, [
    ["Own time", formatShare(row.cycles / whole.cycles)],
    ["With callees", formatShare(row.total_cycles / whole.cycles)],
    ["Calls", formatCount(row.calls)],
    ["Instructions", formatCount(row.instructions)],
    ["Misses", formatEstimate(row.mispredicts)],
    ["Cycles", formatEstimate(row.cycles)],
  ]);
  if (row.cycles) append(head, "p", `Its own time is ${describeReasons(row)}.`);
  const columns = append(main, "div", "", "columns uneven");
  drawListing(columns, row.id, null);
  const side = append(columns, "div");
  const calls = rowsOf(report.calls);
  drawEnds(section(side, "Callers"), "caller", calls.filter(({ callee }) => callee === row.id));
  drawEnds(section(side, "Callees"), "callee", calls.filter(({ caller }) => caller === row.id));
  drawBranches(section(side, "Branches"), branches.filter((branch) => branch.function === row.id), 6, { isBrief: true, namesFunction: false });
  const frame = root && gatherCalls(root, row.id);
  if (frame?.children.length) drawCalls(section(main, `Under ${functions[row.id].name}`), frame);
  drawPaths(main, row.id);
}
