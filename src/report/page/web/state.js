// All that a reader has chosen lives in the address, after its "#". So every control is a link.
import { append } from "dom";

/** @type {Record<Metric, string>} */
export const metricNames = { cycles: "Cycles", instructions: "Instructions", mispredicts: "Misses" };

/** @param {string} key */
export const chosen = (key) => new URLSearchParams(location.hash.slice(1)).get(key);

export function metric() {
  const name = chosen("metric") ?? "";
  return /** @type {Metric} */ (Object.hasOwn(metricNames, name) ? name : "cycles");
}

/**
 * This address with some changes, in which null removes a key.
 * @param {State} changes
 */
export function amended(changes) {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const [key, value] of Object.entries(changes))
    if (value === null) state.delete(key);
    else state.set(key, String(value));
  return `#${state}`;
}

/**
 * Another view's address. Only the metric and the theme carry over.
 * @param {State} place
 */
export function addressOf(place) {
  const kept = Object.entries({ ...place, metric: chosen("metric"), theme: chosen("theme") });
  return `#${new URLSearchParams(kept.flatMap(([key, value]) => (value === null ? [] : [[key, String(value)]])))}`;
}

/**
 * @param {Element} parent
 * @param {string} text
 * @param {string} address
 */
export function link(parent, text, address) {
  const anchor = append(parent, "a", text);
  anchor.href = address;
  return anchor;
}

/**
 * A link that changes this view, and keeps the focus when it has been drawn again.
 * @param {Element} parent
 * @param {string} text
 * @param {State} changes
 */
export function control(parent, text, changes, name = `${Object.keys(changes)} ${text}`) {
  const anchor = link(parent, text, amended(changes));
  anchor.dataset.control = name;
  return anchor;
}

/**
 * A row of controls, of which one is current.
 * @param {Element} parent
 * @param {string} key
 * @param {Record<string, string>} names By value.
 * @param {string} current
 */
export function choices(parent, key, names, current) {
  const row = append(parent, "span", "", "choices");
  for (const [value, name] of Object.entries(names))
    control(row, name, { [key]: value }).setAttribute("aria-current", String(value === current));
}
