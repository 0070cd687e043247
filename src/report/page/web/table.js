// A table whose headings sort it. Only its first rows are drawn, so it can have any number.
import { append, formatCount } from "dom";
import { chosen, control } from "state";

const { compare } = new Intl.Collator("en", { numeric: true });

/**
 * @template Row
 * @param {Row[]} rows
 * @param {TableColumn<Row>} column
 * @param {boolean} isRising
 */
function sorted(rows, column, isRising) {
  const keyed = rows.map((row) => ({ row, key: column.value(row) }));
  keyed.sort(({ key: a }, { key: b }) => (isRising ? 1 : -1) * (column.format ? Number(a) - Number(b) : compare(String(a), String(b))));
  return keyed.map(({ row }) => row);
}

/** @param {KeyboardEvent} event */
function moveBetweenRows(event) {
  const row = /** @type {HTMLElement} */ (event.target).closest("tr");
  const next = event.key === "ArrowDown" ? row?.nextElementSibling : event.key === "ArrowUp" ? row?.previousElementSibling : null;
  if (!next) return;
  event.preventDefault();
  next.querySelector("a")?.focus();
}

/**
 * @template Row
 * @param {Element} parent
 * @param {string} name Of its order and length in the address.
 * @param {(TableColumn<Row> | false)[]} wanted The first sorts it, unless the reader chooses another.
 * @param {Row[]} rows
 */
export function drawTable(parent, name, wanted, rows, length = 12, isInOrder = false) {
  if (rows.length === 0) return void append(parent, "p", "None.", "faint");
  const columns = wanted.flatMap((column) => column || []);
  const order = chosen(`${name}-by`);
  const key = columns.find(({ heading }) => heading === order?.slice(1)) ?? (isInOrder ? null : columns[0]);
  const isRising = order ? order[0] === "^" : !key?.format;
  const table = append(append(parent, "div", "", "scroll"), "table");
  table.id = name;
  const headings = append(append(table, "thead"), "tr");
  for (const column of columns) {
    const heading = append(headings, "th", "", column.format ? "number" : "");
    const risesNext = column === key ? !isRising : !column.format;
    control(heading, column.heading, { [`${name}-by`]: `${risesNext ? "^" : "-"}${column.heading}` }).title = column.hint ?? "";
    if (column === key) heading.setAttribute("aria-sort", isRising ? "ascending" : "descending");
  }
  const body = append(table, "tbody");
  body.addEventListener("keydown", moveBetweenRows);
  const shown = Number(chosen(`${name}-rows`)) || length;
  for (const row of (key ? sorted(rows, key, isRising) : rows).slice(0, shown)) {
    const line = append(body, "tr");
    for (const column of columns) {
      const cell = append(line, "td", "", column.className ?? (column.format ? "number" : ""));
      const value = column.value(row);
      if (column.draw) column.draw(cell, row);
      else cell.textContent = typeof value === "number" && column.format ? column.format(value) : String(value ?? "");
    }
  }
  if (rows.length <= shown) return;
  const rest = append(parent, "p", `${formatCount(shown)} of ${formatCount(rows.length)}. `, "faint");
  control(rest, "Show more", { [`${name}-rows`]: 4 * shown });
}
