// Time as an axis: the program's phases in each thread, and the phases of branches and of memory.
import { SERIES_COLOURS, drawPlot } from "charts";
import { append, baseName, formatCount, formatShare, section } from "dom";
import { rowsOf, sumBy } from "data";
import { branches, functionColumn, functions, linkBranch, linkFunction, placeOf, report, summary, verdicts } from "run";
import { addressOf, amended, chosen, control, link } from "state";
import { drawTable } from "table";

const MOST_LANES = 24;

/** @param {number} cluster */
const colourOf = (cluster) => `color-mix(in srgb, var(--series-${cluster % SERIES_COLOURS}) ${cluster < SERIES_COLOURS ? 100 : 55}%, var(--ink))`;

/**
 * Neighbouring intervals of one phase, joined.
 * @param {IntervalRow[]} intervals
 */
function stretchesOf(intervals) {
  /** @type {IntervalRow[]} */
  const stretches = [];
  for (const interval of intervals) {
    const last = stretches.at(-1);
    if (last?.cluster === interval.cluster) last.length += interval.length;
    else stretches.push({ ...interval });
  }
  return stretches;
}

/**
 * @param {Element} parent
 * @param {ProgramPhases} program
 * @param {boolean} isHere Whether the chosen phase is shown in this view.
 */
export function drawTimeline(parent, program, isHere) {
  const [intervals, phases, threads] = [rowsOf(program.intervals), rowsOf(program.phases), rowsOf(program.threads)];
  const lanes = sumBy(intervals, (row) => row.thread, (row) => row.length);
  const timeline = append(parent, "div", "", "timeline");
  const hasProcesses = threads.some(({ process }) => process > 1);
  for (const { id } of lanes.slice(0, MOST_LANES).sort((a, b) => a.id - b.id)) {
    append(timeline, "span", `Thread ${id}${hasProcesses ? `, process ${threads[id - 1].process}` : ""}`, "faint");
    const lane = append(timeline, "div", "", "lane");
    for (const { cluster, length } of stretchesOf(intervals.filter(({ thread }) => thread === id))) {
      const { phase } = phases[cluster];
      const stretch = link(lane, length > lanes[0].sum / 70 ? phase : "", isHere ? amended({ phase }) : addressOf({ view: "time", phase }));
      // The table of phases is the way in for a keyboard.
      Object.assign(stretch, { title: `Phase ${phase}`, tabIndex: -1 });
      Object.assign(stretch.style, { width: `${(100 * length) / lanes[0].sum}%`, background: colourOf(cluster) });
      stretch.classList.toggle("dim", isHere && ![null, phase].includes(chosen("phase")));
    }
  }
  append(timeline, "span");
  const axis = append(timeline, "div", "", "axis faint");
  append(axis, "span", "0");
  append(axis, "span", `${formatCount(lanes[0].sum)} ${program.intervals.summary.unit}${lanes.length > 1 ? ", on each thread's own clock" : ""}`);
  if (lanes.length > MOST_LANES) append(parent, "p", `These are the busiest of ${formatCount(lanes.length)} threads.`, "faint");
}

/**
 * @param {Element} parent
 * @param {ProgramPhases} program
 */
function drawProgram(parent, program) {
  const [intervals, phases, contents] = [rowsOf(program.intervals), rowsOf(program.phases), rowsOf(program.contents)];
  /** @param {number} cluster */
  const contentsOf = (cluster) => contents.filter(({ interval }) => intervals[interval].cluster === cluster);
  /** @param {number} cluster */
  const functionsOf = (cluster) => sumBy(contentsOf(cluster), (row) => row.function, (row) => row.instructions);
  const top = section(parent, "Program phases");
  for (const remark of program.intervals.remarks) append(top, "p", remark);
  drawTimeline(top, program, true);
  const misses = phases.reduce((sum, row) => sum + row.mispredicts, 0) || 1;
  const columns = append(parent, "div", "", "columns");
  drawTable(append(columns, "section"), "phases", [
    { heading: "Of the run", value: (row) => row.weight, format: formatShare },
    { heading: `${summary.sampled ? "≈ " : ""}Of the misses`, value: (row) => row.mispredicts / misses, format: formatShare },
    { heading: "Phase", value: (row) => row.phase, draw: (cell, { id, phase }) => Object.assign(control(cell, phase, { phase }), { className: "swatch" }).style.setProperty("background", colourOf(id)) },
    { heading: "Mostly in", value: (row) => row.id, draw: (cell, row) => functionsOf(row.id).slice(0, 1).map(({ id }) => linkFunction(cell, id)), className: "name" },
  ], phases, 20);
  const phase = phases.find((row) => row.phase === chosen("phase")) ?? phases.reduce((a, b) => (b.weight > a.weight ? b : a));
  const side = append(columns, "div");
  const length = intervals.reduce((sum, row) => sum + (row.cluster === phase.id ? row.length : 0), 0);
  drawTable(section(side, `Functions of phase ${phase.phase}`), "phase-functions", [
    { heading: "At least", hint: `Of the phase's ${program.intervals.summary.unit}`, value: (row) => row.sum / length, format: formatShare },
    functionColumn((/** @type {{id: number, sum: number}} */ row) => row.id),
  ], functionsOf(phase.id), 8);
  const box = section(side, `Branches of phase ${phase.phase}`);
  const missed = sumBy(contentsOf(phase.id), (row) => row.branch, (row) => row.mispredicts);
  drawTable(box, "phase-branches", [
    { heading: "Misses seen", hint: "In the intervals where it was among the worst, as far as they were simulated", value: (row) => row.sum, format: formatCount },
    { heading: "Cause", value: (row) => verdicts.get(row.id)?.cause ?? "", className: "word" },
    { heading: "Where", value: (row) => placeOf(branches[row.id]), draw: (cell, row) => linkBranch(cell, row.id), className: "name place" },
    functionColumn((/** @type {{id: number, sum: number}} */ row) => branches[row.id].function),
  ], missed, 8);
  if (phase.flips) append(box, "p", `Branches ${phase.flips}.`, "faint");
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => string} label
 * @param {(row: Row) => Point} point
 * @returns {Series[]}
 */
function seriesBy(rows, label, point) {
  return [...new Set(rows.map(label))].map((name) => ({ label: name, stepped: true, points: rows.filter((row) => label(row) === name).map(point) }));
}

/** @param {Element} parent */
function drawBranchPhases(parent) {
  const box = section(parent, "Branch phases");
  append(box, "p", "A branch is phased if its bias changes between samples of so many executions: the granularity.", "faint");
  const pair = append(box, "div", "", "columns");
  const counts = seriesBy(rowsOf(report.phase_counts), (row) => `Granularity ${row.granularity}`, (row) => ({ x: row.phases, y: 100 * row.share }));
  const lengths = seriesBy(rowsOf(report.phase_lengths), (row) => `${row.granularity}, ${row.heat}`, (row) => ({ x: row.length, y: 100 * row.phase_share }));
  if (counts.length) drawPlot(pair, { title: "Phases per branch", series: counts, xTitle: "Phases, at most", yTitle: "Percent of branches", yMax: 100, base: 10 });
  if (lengths.length) drawPlot(pair, { title: "Lengths of phases", series: lengths, xTitle: "Executions, at most", yTitle: "Percent of phases", yMax: 100, base: 10 });
  drawTable(box, "granularities", [
    { heading: "Granularity", value: (row) => row.granularity, format: formatCount },
    { heading: "Branches", hint: "Those that ran that often", value: (row) => row.eligible, format: formatCount },
    { heading: "Phased", value: (row) => row.phased_share, format: formatShare },
    { heading: "Executions outside a branch's longest phase", value: (row) => row.outside_longest_share, format: formatShare },
  ], rowsOf(report.phase_summary), 12, true);
}

/**
 * @param {Element} parent
 * @param {Collected<MemoryRow>} memory
 */
function drawMemory(parent, memory) {
  /** @type {(cell: Element, text: string | null) => unknown} */
  const linkSearch = (cell, text) => text && link(cell, text, addressOf({ q: text.split(/[ (]/)[0] }));
  /** @param {MemoryRow} row */
  const where = (row) => (row.file ? `${baseName(row.file)}:${row.line}` : `${row.module}+${row.address}`);
  drawTable(parent, "memory", [
    { heading: "Executed", value: (row) => row.executed, format: formatCount },
    { heading: "Phases", value: (row) => row.phases, format: formatCount },
    { heading: "Of", value: (row) => `${row.access} ${row.kind}`, className: "word" },
    { heading: "What changed", value: (row) => row.first_phases, className: "name" },
    { heading: "With branch", value: (row) => row.branch, draw: (cell, row) => linkSearch(cell, row.branch), className: "name" },
    { heading: "Where", value: where, className: "name" },
    { heading: "Function", value: (row) => row.function, className: "name", draw(cell, row) {
      const found = functions.find(({ name }) => name === row.function);
      return found ? linkFunction(cell, found.id) : linkSearch(cell, row.function);
    } },
  ], rowsOf(memory), 12, true);
}

/** @param {HTMLElement} main */
export function drawTime(main) {
  const { program, memory } = report;
  if (typeof program === "string") append(section(main, "Program phases"), "p", program, "faint");
  else drawProgram(main, program);
  const box = section(main, "Address and value phases");
  if (memory === null || typeof memory === "string") append(box, "p", memory ?? "Record with --memory to see how loads and stores change.", "faint");
  else drawMemory(box, memory);
  drawBranchPhases(main);
}
