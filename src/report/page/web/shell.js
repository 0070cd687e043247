// What is around every view: the heading, the search and the keys; and drawing when the address changes.
import { append } from "dom";
import { addressOf, amended, choices, chosen, control, link, metric, metricNames } from "state";

/**
 * @typedef {object} Site
 * @property {string} title
 * @property {(string | null)[]} warnings Shown above every view.
 * @property {Record<string, string>} views The names of those that the heading links to.
 * @property {boolean} hasProfile Then there is a search, and a choice of metric.
 * @property {(main: HTMLElement) => void} draw
 */

const darkSystem = matchMedia("(prefers-color-scheme: dark)");

/**
 * @param {HTMLElement} header
 * @param {() => void} redraw
 */
function addSearch(header, redraw) {
  const search = append(header, "input");
  Object.assign(search, { id: "search", type: "search", placeholder: "Search all that ran (press /)" });
  search.setAttribute("aria-label", "Search functions, files and branches");
  search.addEventListener("input", () => {
    // One step back leaves the search, however many keys it took.
    if (chosen("q") === null) history.pushState(null, "", addressOf({ q: search.value }));
    else history.replaceState(null, "", amended({ q: search.value }));
    redraw();
  });
  search.addEventListener("keydown", ({ key }) => {
    if (key === "Enter" || key === "ArrowDown") /** @type {HTMLElement | null} */ (document.querySelector("main td a"))?.focus();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === search) return;
    event.preventDefault();
    search.select();
    search.focus();
  });
  return search;
}

/**
 * @param {Site} site
 * @param {HTMLElement} bar
 */
function drawBar(site, bar) {
  const isDark = chosen("theme") ? chosen("theme") === "dark" : darkSystem.matches;
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  const places = ["view", "function", "branch", "q"].map(chosen);
  for (const [view, name] of Object.entries(site.views)) {
    const isHere = view ? places[0] === view : places.every((place) => place === null);
    link(bar, name, addressOf({ view: view || null })).setAttribute("aria-current", String(isHere));
  }
  const settings = append(bar, "span", "", "settings");
  if (site.hasProfile) choices(settings, "metric", metricNames, metric());
  control(settings, isDark ? "Light" : "Dark", { theme: isDark ? "light" : "dark" }, "theme");
}

/** @param {Site} site */
export function start(site) {
  document.title = `bough: ${site.title}`;
  const header = append(document.body, "header");
  append(header, "h1", "bough");
  append(header, "code", site.title).title = site.title;
  const search = site.hasProfile ? addSearch(header, redraw) : null;
  const bar = append(document.body, "nav");
  for (const warning of site.warnings) if (warning) append(document.body, "p", warning, "warning");
  const main = append(document.body, "main");
  main.tabIndex = -1;

  function redraw() {
    const focused = /** @type {HTMLElement | null} */ (document.activeElement);
    const { scrollY } = window;
    for (const chart of Object.values(Chart.instances)) chart.destroy();
    bar.replaceChildren();
    main.replaceChildren();
    drawBar(site, bar);
    site.draw(main);
    if (search && search.value !== (chosen("q") ?? "")) search.value = chosen("q") ?? "";
    const name = focused?.dataset.control;
    const again = name ? document.querySelector(`[data-control="${CSS.escape(name)}"]`) : null;
    if (focused !== search) /** @type {HTMLElement} */ (again ?? main).focus({ preventScroll: true });
    scrollTo(0, name ? scrollY : 0);
    document.body.dataset.address = location.hash;
  }

  addEventListener("hashchange", redraw);
  darkSystem.addEventListener("change", redraw);
  redraw();
}
