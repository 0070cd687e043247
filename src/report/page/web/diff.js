// Two runs side by side.
import { append, baseName, formatCount, section, showFigures } from "dom";
import { loadData, rowsOf } from "data";
import { drawFlame, framesOf, skipStartUp } from "flame";
import { drawSource } from "listing";
import { start } from "shell";
import { addressOf, chosen, link, metric, metricNames } from "state";
import { drawTable } from "table";
import { drawTerms } from "terms";

const diff = /** @type {DiffData} */ (await loadData());
const [changedFunctions, changedLines] = [rowsOf(diff.functions), rowsOf(diff.lines)];
const sides = /** @type {Side[]} */ (["old", "new"]).map((side) => ({
  ...diff[side],
  side,
  title: `${side === "old" ? "Before" : "After"}: ${diff[side].totals.summary.trace}`,
  names: rowsOf(diff[side].functions).map(({ name }) => name),
  root: framesOf(diff[side].tree)[0],
}));

/** @param {number} change */
const formatChange = (change) => `${change > 0 ? "+" : change < 0 ? "−" : ""}${formatCount(Math.abs(change))}`;

/** @type {(before: number, after: number) => string} */
const describeChange = (before, after) =>
  `${formatCount(before)} → ${formatCount(after)}${before ? ` (${after < before ? "−" : "+"}${Math.abs((100 * after) / before - 100).toFixed(1)}%)` : ""}`;

/** @type {(side: (typeof sides)[0], frame: Frame) => string} */
const nameOf = ({ names, root }, frame) => (frame.function !== null ? names[frame.function] : frame === root ? "all" : "small calls");

/**
 * Each frame's cost, by the names of the calls that lead to it.
 * @param {(typeof sides)[0]} side
 */
function costsByChain(side) {
  /** @type {Map<string, number>} */
  const costs = new Map();
  /** @type {Map<Frame, string>} */
  const chains = new Map();
  /** @type {(frame: Frame, above: string) => void} */
  const visit = (frame, above) => {
    const chain = `${above}\n${nameOf(side, frame)}`;
    chains.set(frame, chain);
    costs.set(chain, (costs.get(chain) ?? 0) + frame.costs[metric()]);
    for (const child of frame.children) visit(child, chain);
  };
  visit(side.root, "");
  return { costs, chains };
}

/** @param {Element} parent */
function drawFlames(parent) {
  const columns = append(parent, "div", "", "columns");
  const known = sides.map(costsByChain);
  const most = Math.max(...sides.map(({ root }) => root.costs[metric()]), 1);
  sides.forEach((side, i) => {
    const top = skipStartUp(side.root, (frame) => nameOf(side, frame) === "main");
    const box = section(columns, side.title);
    const legend = append(box, "p", "", "legend");
    append(legend, "span", "grew").style.borderColor = "var(--grew)";
    append(legend, "span", "shrank").style.borderColor = "var(--shrank)";
    drawFlame(box, top, (frame) => {
      const [before, after] = known.map(({ costs }) => costs.get(known[i].chains.get(frame) ?? "") ?? 0);
      const strength = Math.sqrt(Math.abs(after - before) / Math.max(before, after, 1));
      const name = nameOf(side, frame);
      const colour = `color-mix(in srgb, var(--${after > before ? "grew" : "shrank"}) ${Math.round(100 * strength)}%, var(--same))`;
      return { name, details: describeChange(before, after), address: addressOf({ function: frame.function === null ? null : name }), colour };
    }, side.root.costs[metric()] / most);
  });
}

/**
 * @param {ChangeRow} row
 * @param {Side} side
 */
function textOf(row, side) {
  return diff[side].files.find(({ path }) => path === row.file)?.lines[row[`${side}_line`] ?? 0]?.trim();
}

/**
 * @param {Element} parent
 * @param {"functions" | "lines"} name
 * @param {ChangeRow[]} rows
 */
function drawChanges(parent, name, rows) {
  const by = metric();
  /** @param {ChangeRow} row */
  const change = (row) => row[`new_${by}`] - row[`old_${by}`];
  /** @param {ChangeRow} row */
  const where = (row) => (row.file ? `${baseName(row.file)}:${row.new_line ?? row.old_line ?? ""}` : "");
  drawTable(parent, name, [
    { heading: "Change", value: (row) => Math.abs(change(row)), format: formatCount, draw: (cell, row) => append(cell, "span", formatChange(change(row)), change(row) > 0 ? "grew" : "shrank") },
    { heading: "Before", value: (row) => row[`old_${by}`], format: formatCount },
    { heading: "After", value: (row) => row[`new_${by}`], format: formatCount },
    { heading: "Function", value: (row) => row.name, draw: (cell, row) => link(cell, row.name, addressOf({ function: row.name })), className: "name" },
    name === "lines" && { heading: "Where", value: where, className: "name" },
    name === "lines" && { heading: "Source", value: (row) => textOf(row, "new") ?? textOf(row, "old") ?? "", className: "name" },
    by === "cycles" && { heading: "Why", value: (row) => row.why },
  ], rows.filter((row) => change(row) !== 0 && (name === "functions" || row.file)));
}

/**
 * @param {HTMLElement} main
 * @param {string} name
 */
function drawFunction(main, name) {
  const head = append(main, "section");
  append(head, "h2", name);
  const rows = changedFunctions.filter((row) => row.name === name);
  showTotals(head, (side, by) => rows.reduce((sum, row) => sum + row[`${side}_${by}`], 0));
  if (rows[0]?.why) append(head, "p", `Its own cycles: ${rows[0].why}.`);
  const columns = append(main, "div", "", "columns");
  for (const side of sides) {
    const box = section(columns, side.title, "code");
    const lines = rowsOf(side.lines).filter((row) => side.names[row.function] === name);
    if (lines.length) drawSource(box, side.files, lines, side.root.costs.cycles, null, () => {});
    else append(box, "p", side.names.includes(name) ? "Its lines are not known, or not in this page." : "It did not run, or was inlined.", "faint");
  }
  drawChanges(section(main, "Lines that moved"), "lines", changedLines.filter((row) => row.name === name));
}

/**
 * @param {Element} parent
 * @param {(side: Side, by: Metric) => number} total
 */
function showTotals(parent, total) {
  const metrics = /** @type {Metric[]} */ (Object.keys(metricNames));
  showFigures(parent, metrics.map((by) => [metricNames[by], describeChange(total("old", by), total("new", by))]));
}

/**
 * @param {HTMLElement} main
 * @param {string | null} query
 */
function drawOverview(main, query) {
  if (query === null) {
    const head = append(main, "section");
    showTotals(head, (side, by) => diff[side].totals.summary[by]);
    if (diff.why) append(head, "p", `The change in cycles: ${diff.why}.`);
    drawFlames(main);
  }
  const words = (query ?? "").toLowerCase().split(/\s+/);
  /** @param {ChangeRow} row */
  const matches = (row) => words.every((word) => `${row.name} ${row.module} ${row.file}:${row.new_line}`.toLowerCase().includes(word));
  drawChanges(section(main, "Functions that moved"), "functions", changedFunctions.filter(matches));
  drawChanges(section(main, "Lines that moved"), "lines", changedLines.filter(matches));
  for (const remark of diff.new.totals.remarks) append(main, "p", remark, "faint");
}

start({
  title: diff.new.totals.summary.command ?? "two runs",
  warnings: [diff.new.filter && `Filtered: ${diff.new.filter}`],
  views: { "": "What changed", terms: "Terms" },
  hasProfile: true,
  draw(main) {
    const name = chosen("function");
    if (chosen("view") === "terms") drawTerms(main);
    else if (name !== null) drawFunction(main, name);
    else drawOverview(main, chosen("q"));
  },
});
