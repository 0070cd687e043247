// The data that the page holds.

/** @returns {Promise<unknown>} */
export async function loadData() {
  const element = /** @type {HTMLScriptElement} */ (document.getElementById("data"));
  if (element.type === "application/json") return JSON.parse(element.text);
  const letters = atob(element.text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < letters.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"))).json();
}

/**
 * @template Row
 * @param {Collected<Row>} table
 */
export function rowsOf({ columns, rows }) {
  return rows.map((cells, id) => {
    /** @type {Record<PropertyKey, unknown>} */
    const row = { id };
    for (let i = 0; i < columns.length; i++) row[columns[i]] = cells[i];
    return /** @type {Numbered<Row>} */ (row);
  });
}

/**
 * The sums of `amount`, by `key`, largest first. Rows without a key are left out.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => number | null} key
 * @param {(row: Row) => number} amount
 */
export function sumBy(rows, key, amount) {
  /** @type {Map<number, number>} */
  const sums = new Map();
  for (const row of rows) {
    const id = key(row);
    if (id !== null) sums.set(id, (sums.get(id) ?? 0) + amount(row));
  }
  return [...sums].map(([id, sum]) => ({ id, sum })).sort((a, b) => b.sum - a.sum);
}
