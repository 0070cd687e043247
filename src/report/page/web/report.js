// The report's page: the overview, the lists and the search, and the way to the other views.
import { drawBranch } from "branch_view";
import { append, section } from "dom";
import { skipStartUp } from "flame";
import { drawFunction } from "function_view";
import { branches, drawBranches, drawCalls, drawFunctions, functions, linkFunction, placeOf, report, root, summary, verdicts } from "run";
import { start } from "shell";
import { chosen } from "state";
import { drawTerms } from "terms";
import { drawTime, drawTimeline } from "time_view";

const selected = functions.filter((row) => row.selected && row.total_instructions + row.total_cycles > 0);

/**
 * A sentence in which the names of functions are links.
 * @param {Element} parent
 * @param {string} sentence
 */
function drawSentence(parent, sentence) {
  const line = append(parent, "p");
  // A name follows one of these words, or comes first in a sentence on a library.
  sentence.split(/((?<=\bunder |\bin |Start with )[^\s,]*[^\s,.]|^\S+(?= takes about))/).forEach((part, i) => {
    const found = i % 2 ? selected.find(({ name }) => name === part) : undefined;
    if (found) linkFunction(line, found.id);
    else line.append(part);
  });
}

/** @param {HTMLElement} main */
function drawOverview(main) {
  const verdict = append(main, "section", "", "verdict");
  for (const remark of report.verdict.remarks) drawSentence(verdict, remark);
  if (root) drawCalls(append(main, "section"), skipStartUp(root, ({ function: id }) => id !== null && functions[id].name === "main"));
  const columns = append(main, "div", "", "columns");
  drawFunctions(section(columns, "Costliest functions"), selected, 10, true);
  drawBranches(section(columns, "Costliest branches"), branches, 10, { isBrief: true });
  if (typeof report.program !== "string") drawTimeline(section(main, "Phases over time"), report.program, false);
  for (const remark of report.notes.remarks) append(main, "p", remark, "faint");
}

/** @type {string[] | undefined} */
let branchTexts;

/**
 * @param {HTMLElement} main
 * @param {string} query
 */
function drawSearch(main, query) {
  const words = query.toLowerCase().split(/\s+/);
  /** @param {string} text */
  const matches = (text) => words.every((word) => text.includes(word));
  const names = functions.map(({ name, module }) => `${name} ${module ?? ""}`.toLowerCase());
  branchTexts ??= branches.map((row) =>
    `${placeOf(row)} ${row.address} ${row.file === null ? "" : report.files[row.file].path} ${verdicts.get(row.id)?.cause ?? ""} `.toLowerCase() + names[row.function],
  );
  const found = branches.filter(({ id }) => matches(branchTexts?.[id] ?? ""));
  const owners = new Set(found.map((row) => row.function));
  const named = selected.filter(({ id }) => matches(names[id]) || owners.has(id));
  drawFunctions(section(main, `Functions: ${named.length.toLocaleString("en")}`), named, 10);
  drawBranches(section(main, `Branches: ${found.length.toLocaleString("en")}`), found, 20);
}

/** @type {Record<string, (main: HTMLElement) => void>} */
const views = {
  functions: (main) => drawFunctions(append(main, "section"), selected, 40),
  branches: (main) => drawBranches(append(main, "section"), branches, 40),
  time: drawTime,
  terms: drawTerms,
};

start({
  title: summary.command ?? "report",
  warnings: [report.filter && `Filtered: ${report.filter}`],
  views: { "": "Overview", functions: "Functions", branches: "Branches", time: "Time", terms: "Terms" },
  hasProfile: true,
  draw(main) {
    const [query, view] = [chosen("q"), chosen("view") ?? ""];
    const [branch, routine] = [branches[Number(chosen("branch") ?? NaN)], functions[Number(chosen("function") ?? NaN)]];
    if (query !== null) drawSearch(main, query);
    else if (branch) drawBranch(main, branch);
    else if (routine) drawFunction(main, routine);
    else (Object.hasOwn(views, view) ? views[view] : drawOverview)(main);
  },
});
