// Why cycles pass, in words and colours.
import { append, formatShare } from "dom";

/** @type {Record<Why, [string, string]>} */
export const reasons = {
  work: ["work", "Issuing instructions at the core's full width. Only fewer instructions help."],
  dependences: ["dependences", "Waiting for an earlier result, or for a busy unit such as the divider."],
  misprediction: ["mispredictions", "Lost after a branch went another way than the core guessed."],
  front_end: ["front end", "Waiting for instructions: taken branches, and code that outgrows the core's buffers."],
  memory: ["memory", "Waiting for data that missed the caches. Known only if the run was recorded with --cache."],
};

const all = /** @type {Why[]} */ (Object.keys(reasons));

/**
 * Some work is always needed, so a wait of a quarter of the time is what there is to know.
 * @param {Costs} costs
 */
export function chiefReason(costs) {
  const wait = all.slice(1).reduce((a, b) => (costs[b] > costs[a] ? b : a));
  return 4 * costs[wait] > costs.cycles ? wait : "work";
}

/** @param {Costs} costs */
export function describeReasons(costs) {
  const notable = all.filter((why) => costs[why] > costs.cycles / 100).sort((a, b) => costs[b] - costs[a]);
  return notable.map((why) => `${reasons[why][0]} ${formatShare(costs[why] / costs.cycles)}`).join(", ");
}

/**
 * @param {Element} parent
 * @param {Costs} costs
 * @param {number} whole The cycles that fill the bar.
 */
export function drawReasons(parent, costs, whole) {
  const bar = append(parent, "span", "", "bar");
  bar.setAttribute("role", "img");
  bar.title = describeReasons(costs);
  for (const why of all) Object.assign(append(bar, "span").style, { width: `${(100 * costs[why]) / (whole || 1)}%`, background: `var(--${why})` });
}

/** @param {Element} parent */
export function drawLegend(parent) {
  const legend = append(parent, "p", "", "legend");
  for (const why of all) {
    const entry = append(legend, "span", reasons[why][0]);
    entry.title = reasons[why][1];
    entry.style.borderColor = `var(--${why})`;
  }
}
