// One branch: why it is missed, what leads to it, and how its bias moves.
import { drawPlot } from "charts";
import { append, formatCount, formatShare, section, showFigures } from "dom";
import { rowsOf } from "data";
import { drawListing } from "function_view";
import { formatEstimate, linkBranch, linkFunction, placeOf, report, summary, verdicts, whole } from "run";
import { addressOf, link } from "state";
import { drawTable } from "table";

/**
 * @param {Element} parent
 * @param {string} lead
 * @param {(number | null)[]} ids
 * @param {(parent: Element, id: number) => void} addLink
 */
function drawRelated(parent, lead, ids, addLink) {
  const known = [...new Set(ids)].flatMap((id) => id ?? []);
  if (known.length === 0) return;
  const line = append(parent, "p", lead);
  for (const id of known) {
    line.append(id === known[0] ? " " : " and ");
    addLink(line, id);
  }
}

/**
 * @param {Element} parent
 * @param {VerdictRow} verdict
 */
function drawVerdict(parent, verdict) {
  const evidence = append(parent, "p");
  if (verdict.cause) link(evidence, verdict.cause, addressOf({ view: "terms" })).className = "tag first";
  evidence.append(verdict.evidence);
  append(parent, "p", verdict.advice, verdict.is_urgent ? "advice" : "faint");
  if (verdict.context) append(parent, "p", verdict.context, "name");
  drawRelated(parent, "Its leader:", [verdict.leader, verdict.second_leader], linkBranch);
  drawRelated(parent, "The callers that tell its ways apart:", [verdict.deciding_caller, verdict.other_caller], linkFunction);
  drawRelated(parent, "Most of its misses come under", [verdict.caller], linkFunction);
}

/**
 * @param {Element} parent
 * @param {VerdictRow} verdict
 * @param {string} place
 */
function drawBias(parent, { taken, missed, executed }, place) {
  if (!taken || !missed) return;
  /** @param {string} letters From "0" for 0% to "z" for 100%. */
  const pointsOf = (letters) =>
    [...letters].map((letter, i) => ({ x: Math.round(((i + 0.5) / letters.length) * executed), y: ((letter.charCodeAt(0) - 48) * 100) / 74 }));
  const points = pointsOf(taken);
  const mean = points.reduce((sum, { y }) => sum + y, 0) / points.length;
  drawPlot(append(parent, "section"), {
    title: `The bias of ${place} over time${summary.sampled ? ", in the windows" : ""}`,
    series: [
      { label: "Taken", points },
      { label: "Mispredicted", points: pointsOf(missed) },
      { label: "Taken, on average", points: points.map(({ x }) => ({ x, y: mean })), dashed: true },
    ],
    xTitle: "Executions",
    yTitle: "Percent",
    yMax: 100,
  });
}

/**
 * @param {HTMLElement} cell
 * @param {ApproachRow} approach
 */
function drawSteps(cell, approach) {
  for (const step of /** @type {Step[]} */ (["first", "second", "third"])) {
    const line = append(cell, "div");
    const id = approach[step];
    if (id === null) line.append("a filtered branch");
    else linkBranch(line, id);
    append(line, "span", approach[`${step}_taken`] ? " taken" : " not taken", "faint");
  }
}

/**
 * @param {HTMLElement} main
 * @param {Numbered<BranchRow>} branch
 */
export function drawBranch(main, branch) {
  const verdict = verdicts.get(branch.id);
  const head = append(main, "section");
  linkFunction(append(append(head, "h2", placeOf(branch)), "small", " in "), branch.function);
  showFigures(head, [
    ["Misses", `${formatEstimate(branch.mispredicts)}${summary.sampled ? ` ± ${formatCount(branch.error)}` : ""}`],
    ["Of the time", summary.cycles !== null && formatShare(branch.cycles / whole.cycles)],
    ["Executed", formatCount(branch.executed)],
    ["Missed", formatShare(branch.mispredicts / branch.executed)],
    ["Copies", (verdict?.copies ?? 1) > 1 && String(verdict?.copies)],
  ]);
  if (verdict) drawVerdict(head, verdict);
  else append(head, "p", "It is not among the costliest, so it was not judged. bough report --format csv judges every branch.", "faint");
  const columns = append(main, "div", "", "columns uneven");
  drawListing(columns, branch.function, branch);
  const side = append(columns, "div");
  if (verdict) drawBias(side, verdict, placeOf(branch));
  const approaches = rowsOf(report.approaches).filter((row) => row.branch === branch.id);
  if (approaches.length === 0) return;
  drawTable(section(side, "The commonest paths to it"), "approaches", [
    { heading: "Share", hint: "Of a sample of its executions", value: (row) => row.share, format: formatShare },
    { heading: "The branches before", value: (row) => row.id, draw: drawSteps, className: "name" },
    { heading: "Then taken", value: (row) => row.taken, format: formatShare },
    { heading: "Missed", value: (row) => row.missed, format: formatShare },
  ], approaches);
}
