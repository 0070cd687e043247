// Appended to a report's page: uses it as a reader would, and writes what it saw into the page.
{
  /** @param {string} selector */
  const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
  const shownRows = () =>
    [...document.querySelectorAll("#branches tbody tr:not([hidden])")].map((row) =>
      [...row.children].map((cell) => cell.textContent),
    );
  const canvases = [...document.querySelectorAll("canvas")].filter((canvas) => !canvas.closest("#program"));
  const images = () => canvases.map((canvas) => canvas.toDataURL());

  const title = find("#title").textContent;
  const source = find("#source [aria-current] td:last-child").textContent;
  const before = images();
  find("#theme").click();
  const redrawn = images().filter((image, i) => image !== before[i]).length;

  find("#branches [aria-current]").dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown", bubbles: true }));
  const focusedRow = /** @type {HTMLTableRowElement} */ (document.activeElement).sectionRowIndex;

  find("#branches th:nth-child(3) button").click();
  const executed = shownRows().map((cells) => Number(cells[2]?.replace(/,/g, "")));
  const sorted = executed.length > 9 && executed.every((count, i) => i === 0 || count <= executed[i - 1]);

  const search = /** @type {HTMLInputElement} */ (find("#search"));
  search.value = "SCRIPT random";
  search.dispatchEvent(new Event("input"));
  const found = shownRows().length;

  const markup = document.querySelectorAll("img:not(#graph)").length;
  const seen = JSON.stringify({ title, source, redrawn, focusedRow, sorted, found, markup });
  document.body.textContent = `SEEN:${btoa(seen)}`;
}
