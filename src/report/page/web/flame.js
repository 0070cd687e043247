// Flame graphs. Frames are links, nested as their calls are, so that the browser lays them out.
import { append } from "dom";
import { rowsOf } from "data";
import { link, metric } from "state";

/** Of the graph's width. */
const NARROWEST = 0.002;
const NARROWEST_NAMED = 0.025;

/**
 * The root comes first.
 * @param {Collected<TreeRow>} tree
 */
export function framesOf(tree) {
  /** @type {Frame[]} */
  const frames = [];
  for (const row of rowsOf(tree)) {
    frames.push({ function: row.function, costs: row, children: [] });
    if (row.parent !== null) frames[row.parent].children.push(frames[row.id]);
  }
  return frames;
}

/**
 * One frame for all calls of a function under `root`, wherever they come from.
 * @param {Frame} root
 * @param {number} id
 */
export function gatherCalls(root, id) {
  /** @type {(frame: Frame) => Frame[]} */
  const find = (frame) => (frame.function === id ? [frame] : frame.children.flatMap(find));
  /** @type {(frames: Frame[]) => Frame} */
  const merge = (frames) => {
    const costs = { ...frames[0].costs };
    for (const key of /** @type {(keyof Costs)[]} */ (Object.keys(costs))) costs[key] = frames.reduce((sum, frame) => sum + frame.costs[key], 0);
    const children = frames.flatMap((frame) => frame.children);
    const callees = [...new Set(children.map((child) => child.function))];
    return { function: frames[0].function, costs, children: callees.map((callee) => merge(children.filter((child) => child.function === callee))) };
  };
  const calls = find(root);
  return calls.length ? merge(calls) : null;
}

/**
 * The deepest frame that holds nearly all of the run, since start-up code above it tells nothing.
 * @param {Frame} frame
 * @param {(frame: Frame) => boolean} isMain
 * @returns {Frame}
 */
export function skipStartUp(frame, isMain, whole = frame.costs[metric()]) {
  const heir = frame.children.find((child) => child.costs[metric()] >= 0.97 * whole && child.children.length);
  return heir && !isMain(frame) ? skipStartUp(heir, isMain, whole) : frame;
}

/** @param {KeyboardEvent} event */
function moveBetweenFrames(event) {
  const from = /** @type {HTMLElement} */ (event.target);
  const box = from.parentElement;
  /** @type {Record<string, Element | null | undefined>} */
  const boxes = {
    ArrowLeft: box?.previousElementSibling,
    ArrowRight: box?.nextElementSibling,
    ArrowDown: box?.querySelector(".frame"),
    ArrowUp: box?.parentElement?.closest(".frame"),
  };
  if (!(event.key in boxes)) return;
  event.preventDefault();
  const to = boxes[event.key]?.querySelector("a");
  if (!to) return;
  [from.tabIndex, to.tabIndex] = [-1, 0];
  to.focus();
}

/**
 * @param {Element} parent
 * @param {Frame} root
 * @param {(frame: Frame, chain: Frame[]) => {name: string, details: string, address: string, colour: string}} describe
 *   `chain` runs from the root to the frame.
 * @param {number} width The share of the room that the root takes.
 */
export function drawFlame(parent, root, describe, width = 1) {
  const by = metric();
  const graph = append(parent, "div", "", "flame");
  const status = append(parent, "p", "Point at a frame, or reach it with the arrow keys. Callees hang under their callers.", "faint status");
  /** @type {(row: Element, chain: Frame[], share: number) => void} */
  const draw = (row, chain, share) => {
    const frame = chain[chain.length - 1];
    const box = append(row, "div", "", "frame");
    box.style.width = `${100 * Math.min(share, 1)}%`;
    const { name, details, address, colour } = describe(frame, chain);
    const anchor = link(box, name, address);
    Object.assign(anchor, { title: `${name}: ${details}`, tabIndex: frame === root ? 0 : -1 });
    anchor.style.background = colour;
    anchor.classList.toggle("narrow", width * frame.costs[by] < NARROWEST_NAMED * root.costs[by]);
    const callees = append(box, "div", "", "callees");
    for (const child of [...frame.children].sort((a, b) => b.costs[by] - a.costs[by]))
      if (child.costs[by] > NARROWEST * root.costs[by]) draw(callees, [...chain, child], child.costs[by] / frame.costs[by]);
  };
  draw(graph, [root], width);
  graph.addEventListener("keydown", moveBetweenFrames);
  for (const type of ["pointerover", "focusin"])
    graph.addEventListener(type, ({ target }) => (status.textContent = /** @type {HTMLElement} */ (target).title || status.textContent));
}
