// A function's source and its machine code, with the costs of each line.
import { append, baseName, formatCount, formatShare } from "dom";
import { metric } from "state";
import { drawReasons } from "why";

const NEIGHBOURS = 4;

/**
 * @param {Element} parent
 * @param {string} label
 * @param {string[]} headings The first three are those of the costs.
 */
function beginListing(parent, label, headings) {
  const box = append(parent, "div", "", "scroll listing");
  box.tabIndex = 0;
  box.setAttribute("role", "region");
  box.setAttribute("aria-label", label);
  const table = append(box, "table");
  const row = append(append(table, "thead"), "tr");
  headings.forEach((heading, i) => append(row, "th", heading, i < 3 ? "number" : ""));
  const body = append(table, "tbody");
  return {
    /** @param {string} text */
    addBreak: (text) => void (append(append(body, "tr", "", "break"), "td", text).colSpan = headings.length),
    /** @type {(costs: Totals | undefined, whole: number, most: number, isCurrent: boolean) => HTMLElement} */
    addRow(costs, whole, most, isCurrent) {
      const line = append(body, "tr");
      const time = append(line, "td", costs ? formatShare(costs.cycles / (whole || 1)) : "", "number");
      append(line, "td", costs ? formatCount(costs.instructions) : "", "number");
      append(line, "td", costs?.mispredicts ? formatCount(costs.mispredicts) : "", "number");
      if (costs) time.style.background = `rgba(var(--heat), ${(0.55 * costs[metric()]) / (most || 1)})`;
      if (isCurrent) line.setAttribute("aria-current", "true");
      return line;
    },
    finish() {
      const current = /** @type {HTMLElement | null} */ (body.querySelector("[aria-current]"));
      if (current) box.scrollTop = current.offsetTop - box.clientHeight / 2;
    },
  };
}

/**
 * @template {Totals} Row
 * @param {Row[]} rows
 */
const costliest = (rows) => rows.reduce((a, b) => (b[metric()] > a[metric()] ? b : a));

/**
 * @param {Element} parent
 * @param {SourceFile[]} files
 * @param {LineRow[]} lines Not empty, unless there is a focus.
 * @param {number} whole The run's cycles.
 * @param {{file: number, line: number} | null} focus Otherwise the costliest line is in view.
 * @param {(cell: HTMLElement, file: number, line: number) => void} addLinks
 */
export function drawSource(parent, files, lines, whole, focus, addLinks) {
  const listing = beginListing(parent, "Source", ["Time", "Instructions", "Misses", "Why", "Line", "Source"]);
  const top = lines.length ? costliest(lines) : null;
  const current = focus ?? /** @type {LineRow} */ (top);
  for (const id of new Set([current.file, ...lines.map(({ file }) => file)])) {
    const file = files[id];
    const costs = new Map(lines.filter((row) => row.file === id).map((row) => [row.line, row]));
    const centres = id === current.file ? [current.line, ...costs.keys()] : [...costs.keys()];
    const near = centres.flatMap((line) => Array.from({ length: 2 * NEIGHBOURS + 1 }, (_, i) => line + i - NEIGHBOURS));
    const numbers = [...new Set([...centres, ...near.filter((line) => line in file.lines)])].sort((a, b) => a - b);
    const hasText = centres.some((line) => line in file.lines);
    listing.addBreak(`${file.path}${file.problem ? ` ${file.problem}` : hasText ? "" : " is not in this page"}`);
    numbers.forEach((line, i) => {
      if (i > 0 && line > numbers[i - 1] + 1 && hasText) listing.addBreak("⋮");
      const own = costs.get(line);
      const row = listing.addRow(own, whole, top?.[metric()] ?? 0, id === current.file && line === current.line);
      const why = append(row, "td");
      if (own && top) drawReasons(why, own, Math.max(top.cycles, own.cycles));
      append(row, "td", line ? String(line) : "none", "number faint");
      addLinks(append(row, "td", file.lines[line], "text"), id, line);
    });
  }
  listing.finish();
}

/**
 * @param {Element} parent
 * @param {SourceFile[]} files
 * @param {CodeRow[]} code Not empty.
 * @param {number} whole
 * @param {string | null} focus An address.
 * @param {(cell: HTMLElement, row: CodeRow) => void} addLinks
 */
export function drawCode(parent, files, code, whole, focus, addLinks) {
  const listing = beginListing(parent, "Machine code", ["Time", "Executed", "Misses", "Taken", "Address", "Instruction", "Line"]);
  const top = costliest(code);
  code.forEach((instruction, i) => {
    const { address, file, line, taken_share: taken } = instruction;
    const last = code[i - 1];
    if (last && BigInt(last.address) + BigInt(last.length) !== BigInt(address)) listing.addBreak("⋮");
    const row = listing.addRow(instruction, whole, top[metric()], address === (focus ?? top.address));
    append(row, "td", taken === null ? "" : formatShare(taken), "number");
    append(row, "td", address, "faint");
    addLinks(append(row, "td", instruction.text, "text"), instruction);
    append(row, "td", file === null || (last?.file === file && last.line === line) ? "" : `${baseName(files[file].path)}:${line}`, "faint");
  });
  listing.finish();
}
