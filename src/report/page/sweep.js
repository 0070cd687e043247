const results = /** @type {Collected<object, SweepRow>} */ (pageData()).rows;

/** A point per predictor: its mean over the traces. A line joins each family's best at each size. */
function showSweep() {
  const byInstructions = results.every((row) => row.mpki !== null);
  /** @type {Map<string, Map<number, Point>>} */
  const families = new Map();
  for (const predictor of new Set(results.map((row) => row.predictor))) {
    const rows = results.filter((row) => row.predictor === predictor);
    const x = (rows[0].storage_bits ?? 0) / 8192;
    if (x === 0) continue; // It has no place on a logarithmic axis.
    const sum = rows.reduce((total, row) => total + (byInstructions ? row.mpki ?? 0 : 100 * (row.rate ?? 0)), 0);
    const point = { x, y: sum / rows.length, label: predictor };
    const name = predictor.split(":")[0];
    const family = families.get(name) ?? new Map();
    if (point.y < (family.get(x)?.y ?? Infinity)) family.set(x, point);
    families.set(name, family);
  }
  drawPlot("sweep", {
    series: [...families].map(([label, family]) => ({
      label,
      dots: true,
      points: [...family.values()].sort((a, b) => a.x - b.x),
    })),
    xTitle: "Storage (KB)",
    yTitle: byInstructions ? "Mispredictions per 1,000 instructions" : "Percent mispredicted",
    logarithmic: true,
    tall: true,
  });
}

setUpTheme();
showSweep();
new SortableTable(
  byId("results"),
  [
    { heading: "Trace", value: (row) => row.trace },
    { heading: "Predictor", value: (row) => row.predictor, className: "code" },
    { heading: "Storage bits", value: (row) => row.storage_bits ?? "", format: formatCount },
    { heading: "Mispredictions", value: (row) => row.mispredicts, format: formatCount },
    { heading: "Rate", value: (row) => row.rate ?? "", format: formatShare },
    { heading: "MPKI", value: (row) => row.mpki ?? "", format: (mpki) => mpki.toFixed(3) },
  ],
  results,
);
