// Line charts, by Chart.js.
import { append, formatCount } from "dom";

export const SERIES_COLOURS = 10;
const MARKERS = ["circle", "triangle", "rect", "rectRot", "star", "crossRot", "cross"];

/** @param {string} name */
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** A saved picture would otherwise be transparent. */
const opaqueBackground = {
  id: "background",
  /** @param {Chart} chart */
  beforeDraw(chart) {
    chart.ctx.fillStyle = colour("panel");
    chart.ctx.fillRect(0, 0, chart.width, chart.height);
  },
};

/**
 * Colours and markers go round at different rates, so seventy series differ.
 * @param {Series} series
 * @param {number} index
 */
function datasetOf(series, index) {
  const ink = colour(`series-${index % SERIES_COLOURS}`);
  return {
    label: series.label,
    data: series.points,
    clip: 8,
    borderColor: ink,
    backgroundColor: ink,
    borderWidth: series.dashed ? 1.5 : 2,
    borderDash: series.dashed ? [8, 4] : [],
    stepped: series.stepped ?? false,
    pointStyle: series.dots ? MARKERS[index % MARKERS.length] : "line",
    pointRadius: series.dots || series.points.length === 1 ? 5 : 0,
  };
}

/** @param {Plot} plot */
function horizontalAxis({ series, xTitle, base, formatX = formatCount }) {
  const axis = { grid: { color: colour("rule") }, title: { display: true, text: xTitle }, ticks: { maxRotation: 0, callback: formatX } };
  if (!base) return { ...axis, type: "linear", min: 0, ticks: { ...axis.ticks, maxTicksLimit: 6 } };
  const powers = series.flatMap(({ points }) => points.map(({ x }) => Math.log2(x) / Math.log2(base)));
  const least = Math.floor(Math.min(...powers, 64) + 1e-9);
  const most = Math.max(Math.ceil(Math.max(...powers) - 1e-9), least + 1);
  const ticks = Array.from({ length: most - least + 1 }, (_, i) => ({ value: base ** (least + i) }));
  /** @param {{ticks: object[]}} scale */
  const afterBuildTicks = (scale) => (scale.ticks = ticks);
  return { ...axis, type: "logarithmic", min: base ** least, max: base ** most, afterBuildTicks };
}

/** @param {{raw: Point, dataset: {label: string}}} item */
const describePoint = ({ raw, dataset }) => `${raw.label ?? dataset.label}: ${Number(raw.y.toPrecision(4))}`;

/**
 * @param {Element} parent
 * @param {Plot} plot
 */
export function drawPlot(parent, plot) {
  const figure = append(parent, "figure");
  const canvas = append(append(figure, "div", "", plot.tall ? "plot tall" : "plot"), "canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", plot.title);
  append(figure, "button", "Save as PNG").addEventListener("click", () => {
    const download = `bough-${plot.title.toLowerCase().replace(/\W+/g, "-")}.png`;
    Object.assign(document.createElement("a"), { download, href: canvas.toDataURL("image/png") }).click();
  });
  Object.assign(Chart.defaults, { color: colour("faint"), borderColor: colour("rule") });
  new Chart(canvas, {
    type: "line",
    data: { datasets: plot.series.map(datasetOf) },
    plugins: [opaqueBackground],
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "nearest", intersect: false },
      plugins: {
        title: { display: true, text: plot.title, color: colour("ink") },
        legend: { position: "bottom", labels: { usePointStyle: true } },
        tooltip: { callbacks: { label: describePoint } },
      },
      scales: {
        x: horizontalAxis(plot),
        y: { min: 0, max: plot.yMax, grid: { color: colour("rule") }, title: { display: true, text: plot.yTitle } },
      },
    },
  });
}
