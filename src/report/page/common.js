"use strict";

/** @param {string} id */
function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`no element #${id}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @param {string} [text]
 * @param {string} [className]
 */
function append(parent, tag, text = "", className = "") {
  const child = document.createElement(tag);
  child.textContent = text;
  if (className) child.className = className;
  return parent.appendChild(child);
}

/** @returns {unknown} */
function pageData() {
  return JSON.parse(byId("data").textContent ?? "");
}

const wholeNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @param {number} count */
function formatCount(count) {
  return wholeNumbers.format(count);
}

/** @param {number} share */
function formatShare(share) {
  return `${(100 * share).toFixed(1)}%`;
}

/** @param {string} name */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @type {Map<string, {plot: Plot, chart: Chart}>} */
const figures = new Map();

/** @param {HTMLElement} figure */
function addCanvas(figure) {
  const caption = figure.querySelector("figcaption") ?? figure;
  const canvas = append(append(figure, "div", "", "plot"), "canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", caption.textContent ?? "");
  append(caption, "button", "Save as PNG").addEventListener("click", () => {
    const link = document.createElement("a");
    link.download = `bough-${figure.id}.png`;
    link.href = canvas.toDataURL("image/png");
    link.click();
  });
  return canvas;
}

/** A saved image would otherwise be transparent. */
const opaqueBackground = {
  id: "background",
  /** @param {Chart} chart */
  beforeDraw(chart) {
    chart.ctx.fillStyle = colour("panel");
    chart.ctx.fillRect(0, 0, chart.width, chart.height);
  },
};

/**
 * @param {Series} series
 * @param {number} index
 */
function datasetOf(series, index) {
  const ink = colour(`series-${index % 6}`);
  return {
    label: series.label,
    data: series.points,
    borderColor: ink,
    backgroundColor: ink,
    borderWidth: 2,
    borderDash: series.dashed ? [8, 3] : [],
    stepped: series.stepped ?? false,
    showLine: !series.scattered,
    pointRadius: series.dots || series.points.length === 1 ? 4 : series.scattered ? 1 : 0,
  };
}

/** @param {{raw: Point, dataset: {label: string}}} item */
function describePoint({ raw, dataset }) {
  return `${raw.label ?? dataset.label}: ${Number(raw.y.toPrecision(4))}`;
}

/**
 * @param {string} id Of a figure element.
 * @param {Plot} plot
 */
function drawPlot(id, plot) {
  figures.get(id)?.chart.destroy();
  const canvas = byId(id).querySelector("canvas") ?? addCanvas(byId(id));
  canvas.parentElement?.classList.toggle("tall", plot.tall ?? false);
  Chart.defaults.color = colour("faint");
  Chart.defaults.borderColor = colour("rule");
  const least = Math.min(...plot.series.flatMap(({ points }) => points.map(({ x }) => x)));
  const chart = new Chart(canvas, {
    type: "line",
    data: { datasets: plot.series.map(datasetOf) },
    plugins: [opaqueBackground],
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "nearest", intersect: false },
      plugins: { legend: { labels: { boxHeight: 1 } }, tooltip: { callbacks: { label: describePoint } } },
      scales: {
        x: {
          type: plot.logarithmic ? "logarithmic" : "linear",
          min: plot.logarithmic && Number.isFinite(least) ? 10 ** Math.floor(Math.log10(least)) : 0,
          grid: { color: colour("rule") },
          ticks: { maxRotation: 0, maxTicksLimit: plot.logarithmic ? 20 : 6 },
          title: { display: true, text: plot.xTitle },
        },
        y: {
          min: 0,
          max: plot.yMax,
          grid: { color: colour("rule") },
          title: { display: true, text: plot.yTitle },
        },
      },
    },
  });
  figures.set(id, { plot, chart });
}

function setUpTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  /** @param {boolean} dark */
  const setTheme = (dark) => {
    root.dataset.theme = dark ? "dark" : "light";
    for (const [id, { plot }] of [...figures]) drawPlot(id, plot);
  };
  setTheme(system.matches);
  system.addEventListener("change", () => setTheme(system.matches));
  byId("theme").addEventListener("click", () => setTheme(root.dataset.theme !== "dark"));
}

/**
 * A table whose headings sort it.
 * @template Row
 */
class SortableTable {
  /**
   * @param {HTMLElement} table
   * @param {TableColumn<Row>[]} columns
   * @param {Row[]} rows
   */
  constructor(table, columns, rows) {
    this.headings = append(append(table, "thead"), "tr");
    this.body = append(table, "tbody");
    this.entries = rows.map((row) => ({ row, element: append(this.body, "tr") }));
    for (const column of columns) {
      const alignment = column.format ? "number" : "";
      const heading = append(this.headings, "th", "", alignment);
      append(heading, "button", column.heading).addEventListener("click", () => this.sort(column, heading));
      for (const { row, element } of this.entries) {
        const value = column.value(row);
        const text = typeof value === "number" && column.format ? column.format(value) : String(value);
        append(element, "td", text, column.className ?? alignment);
      }
    }
  }

  /**
   * @param {TableColumn<Row>} column
   * @param {HTMLElement} heading
   */
  sort(column, heading) {
    const before = heading.getAttribute("aria-sort");
    const descending = before ? before === "ascending" : Boolean(column.format);
    for (const other of this.headings.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const { compare } = new Intl.Collator("en", { numeric: true });
    this.entries.sort((first, second) => {
      const [a, b] = [column.value(first.row), column.value(second.row)];
      const order = column.format ? Number(a) - Number(b) : compare(String(a), String(b));
      return descending ? -order : order;
    });
    this.body.append(...this.entries.map(({ element }) => element));
  }
}
