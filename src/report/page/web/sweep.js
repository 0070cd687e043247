// A sweep of predictors: their misses against their storage.
import { drawPlot } from "charts";
import { append, formatCount } from "dom";
import { loadData, rowsOf } from "data";
import { start } from "shell";
import { drawTable } from "table";

const results = rowsOf(/** @type {Collected<SweepRow>} */ (await loadData()));
const byInstructions = results.every((row) => row.mpki !== null);
const traces = new Set(results.map((row) => row.trace)).size;

/** @param {SweepRow} row */
const isEstimate = (row) => (row.simulated_share ?? 1) < 1;

/** @param {number} bytes */
function formatSize(bytes) {
  const power = Math.max(0, Math.min(Math.floor(Math.log2(bytes) / 10), 3));
  return `${bytes / 1024 ** power} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/**
 * A point for each predictor: its storage in bytes, and its mean over the traces.
 * @param {SweepRow[]} rows
 */
function meansOf(rows) {
  return [...new Set(rows.map((row) => row.predictor))].map((label) => {
    const own = rows.filter((row) => row.predictor === label);
    const sum = own.reduce((total, row) => total + (byInstructions ? row.mpki ?? 0 : 100 * (row.rate ?? 0)), 0);
    return { label, x: (own[0].storage_bits ?? 0) / 8, y: sum / own.length };
  });
}

/**
 * Those that none beats that is smaller, or larger by only a few bits of history.
 * @param {Point[]} points
 */
function bestOf(points) {
  points.sort((a, b) => a.x - b.x);
  return points.filter((point, i) => !points.some(({ x, y }, k) => x < 1.05 * point.x && (y < point.y || (y === point.y && k < i))));
}

/**
 * A predictor of no stated size has no place on the axis, so it is a level line.
 * @param {Element} parent
 * @param {string} scope
 */
function drawScope(parent, scope) {
  const rows = results.filter((row) => row.predicts === scope);
  const means = meansOf(rows);
  const sized = means.filter(({ x }) => x > 0);
  const sizes = sized.length ? sized.map(({ x }) => x) : [1];
  const ends = [2 ** Math.floor(Math.log2(Math.min(...sizes))), 2 ** Math.ceil(Math.log2(Math.max(...sizes) + (new Set(sizes).size > 1 ? 0 : 1)))];
  /** @param {string} label */
  const familyOf = (label) => label.split(":")[0];
  const families = [...new Set(sized.map(({ label }) => familyOf(label)))];
  // A reference far above the rest would flatten them.
  const highest = sized.length ? 2 * Math.max(...sized.map(({ y }) => y)) : Infinity;
  /** @type {(point: {label: string, y: number}) => Series} */
  const levelOf = ({ label, y }) => ({
    label: y > highest ? `${label} (${y.toPrecision(3)}, above the chart)` : label,
    dashed: true,
    points: y > highest ? [] : ends.map((x) => ({ x, y })),
  });
  drawPlot(append(parent, "section"), {
    title: `Predictors of ${scope.replace("-", " ")}: the best of each family${rows.some(isEstimate) ? ", estimated from simulation points" : ""}`,
    series: [
      ...families.map((label) => ({ label, dots: true, points: bestOf(sized.filter((point) => familyOf(point.label) === label)) })),
      ...means.filter(({ x }) => x === 0).map(levelOf),
    ],
    xTitle: "Storage",
    yTitle: `${byInstructions ? "Misses per 1,000 instructions" : "Percent mispredicted"}${traces > 1 ? `, arithmetic mean of ${traces} traces` : ""}`,
    base: 2,
    formatX: formatSize,
    tall: true,
  });
}

start({
  title: "predictors compared",
  warnings: [],
  views: {},
  hasProfile: false,
  draw(main) {
    for (const scope of new Set(results.map((row) => row.predicts))) drawScope(main, scope);
    drawTable(append(main, "section"), "results", [
      { heading: "Trace", value: (row) => row.trace, className: "name" },
      { heading: "Predictor", value: (row) => row.predictor, className: "name" },
      { heading: "Predicts", value: (row) => row.predicts },
      { heading: "Storage bits", value: (row) => row.storage_bits, format: formatCount },
      { heading: "Misses", value: (row) => row.mispredicts, format: formatCount, draw: (cell, row) => cell.append(isEstimate(row) ? "≈" : "", formatCount(row.mispredicts)) },
      { heading: "Rate", value: (row) => row.rate, format: (rate) => `${(100 * rate).toFixed(2)}%` },
      { heading: "MPKI", hint: "Mispredictions per 1,000 instructions", value: (row) => row.mpki, format: (mpki) => mpki.toFixed(3) },
    ], results, 100, true);
  },
});
