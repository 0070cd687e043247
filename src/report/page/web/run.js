// The run that a report's page is about, and the links and tables that all its views share.
import { append, baseName, formatCount, formatShare } from "dom";
import { loadData, rowsOf } from "data";
import { drawFlame, framesOf } from "flame";
import { addressOf, link, metric, metricNames } from "state";
import { drawTable } from "table";
import { chiefReason, describeReasons, drawLegend, drawReasons } from "why";

export const report = /** @type {ReportData} */ (await loadData());
export const summary = report.verdict.summary;
export const functions = rowsOf(report.functions);
export const branches = rowsOf(report.branches);
export const verdicts = new Map(rowsOf(report.verdicts).map((verdict) => [verdict.branch, verdict]));
export const root = /** @type {Frame | undefined} */ (framesOf(report.tree)[0]);

/** The whole run's, whatever --module and --function select. */
export const whole = /** @type {Totals} */ (
  Object.fromEntries(/** @type {Metric[]} */ (Object.keys(metricNames)).map((by) => [by, functions.reduce((sum, row) => sum + row[by], 0) || 1]))
);

/**
 * A count that sampling makes an estimate.
 * @param {number} count
 */
export const formatEstimate = (count) => `${summary.sampled ? "≈" : ""}${formatCount(count)}`;

/** @param {number} cost */
export const formatCost = (cost) => (metric() === "instructions" ? formatCount(cost) : formatEstimate(cost));

/** @param {BranchRow} branch */
export function placeOf({ file, line, address, function: id }) {
  return file !== null && line ? `${baseName(report.files[file].path)}:${line}` : `${functions[id].module ?? ""}+${address}`;
}

/** @type {(parent: Element, id: number) => HTMLElement} */
export const linkFunction = (parent, id) => link(parent, functions[id].name, addressOf({ function: id }));

/** @type {(parent: Element, id: number) => HTMLElement} */
export const linkBranch = (parent, id) => link(parent, placeOf(branches[id]), addressOf({ branch: id }));

/**
 * @template Row
 * @param {(row: Row) => number} idOf
 * @returns {TableColumn<Row>}
 */
export function functionColumn(idOf, heading = "Function") {
  return { heading, value: (row) => functions[idOf(row)].name, draw: (cell, row) => linkFunction(cell, idOf(row)), className: "name" };
}

/**
 * @param {Element} parent
 * @param {Numbered<FunctionRow>[]} rows
 * @param {number} length
 */
export function drawFunctions(parent, rows, length, isBrief = false) {
  const by = metric();
  const most = rows.reduce((cycles, row) => Math.max(cycles, row.cycles), 0);
  /** @type {(TableColumn<Numbered<FunctionRow>> | false)[]} */
  const columns = [
    { heading: "Own", hint: `Its own share of the ${by}`, value: (row) => row[by] / whole[by], format: formatShare },
    { heading: "Total", hint: "With all that it calls", value: (row) => row[`total_${by}`] / whole[by], format: formatShare },
    { heading: "Why", value: chiefReason, draw: (cell, row) => drawReasons(cell, row, most) },
    functionColumn((row) => row.id),
    { heading: "Calls", value: (row) => row.calls, format: formatCount },
    !isBrief && { heading: "Instructions", value: (row) => row.instructions, format: formatCount },
    !isBrief && { heading: "Misses", value: (row) => row.mispredicts, format: formatEstimate },
    !isBrief && { heading: "Cycles", value: (row) => row.cycles, format: formatEstimate },
    !isBrief && "l1d_misses" in summary && { heading: "L1 misses", value: (row) => row.l1d_misses, format: formatCount },
    !isBrief && "l1d_misses" in summary && { heading: "LL misses", value: (row) => row.ll_misses, format: formatCount },
    !isBrief && { heading: "Module", value: (row) => row.module, draw: (cell, row) => link(cell, row.module ?? "", addressOf({ q: row.module })) },
  ];
  drawTable(parent, "functions", columns, rows, length);
}

/**
 * @param {Element} parent
 * @param {Numbered<BranchRow>[]} rows
 * @param {number} length
 */
export function drawBranches(parent, rows, length, { isBrief = false, namesFunction = true } = {}) {
  /** @type {(TableColumn<Numbered<BranchRow>> | false)[]} */
  const columns = [
    { heading: "Misses", hint: "Mispredictions", value: (row) => row.mispredicts, format: formatEstimate },
    !isBrief && summary.sampled > 0 && { heading: "±", hint: "Half of a 95% interval", value: (row) => row.error, format: formatCount },
    summary.cycles !== null && { heading: "Time", hint: "The run's time that its misses take", value: (row) => row.cycles / whole.cycles, format: formatShare },
    !isBrief && { heading: "Executed", value: (row) => row.executed, format: formatCount },
    { heading: "Missed", hint: "Of its executions", value: (row) => row.mispredicts / row.executed, format: formatShare },
    { heading: "Cause", value: (row) => verdicts.get(row.id)?.cause ?? "", className: "word" },
    { heading: "Where", value: placeOf, draw: (cell, row) => linkBranch(cell, row.id), className: "name place" },
    namesFunction && functionColumn((row) => row.function),
  ];
  drawTable(parent, "branches", columns, rows, length);
}

/**
 * @param {Element} parent
 * @param {Frame} top
 */
export function drawCalls(parent, top) {
  if (top.costs[metric()] === 0) return void append(parent, "p", `There are no ${metricNames[metric()].toLowerCase()} here.`, "faint");
  drawLegend(parent);
  drawFlame(parent, top, ({ function: id, costs }) => ({
    name: id !== null ? functions[id].name : costs === root?.costs ? "all" : "small calls",
    details: `${formatShare(costs[metric()] / whole[metric()])} of the ${metricNames[metric()].toLowerCase()}; its time is ${describeReasons(costs)}`,
    address: addressOf(id === null ? { view: "functions" } : { function: id }),
    colour: `var(--${chiefReason(costs)})`,
  }));
}
