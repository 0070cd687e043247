// Elements and numbers. Text enters the page only through `append`, so none is taken for markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @param {string | null} [text]
 */
export function append(parent, tag, text = "", className = "") {
  const child = document.createElement(tag);
  child.textContent = text;
  if (className) child.className = className;
  return parent.appendChild(child);
}

/**
 * @param {Element} parent
 * @param {string} title
 */
export function section(parent, title, className = "") {
  const box = append(parent, "section", "", className);
  append(box, "h3", title);
  return box;
}

/**
 * @param {Element} parent
 * @param {[string, string | false][]} figures Those that are false are left out.
 */
export function showFigures(parent, figures) {
  const list = append(parent, "dl", "", "figures");
  for (const [name, value] of figures) {
    if (value === false) continue;
    const figure = append(list, "div");
    append(figure, "dt", name);
    append(figure, "dd", value);
  }
}

const wholeNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @param {number} count */
export const formatCount = (count) => wholeNumbers.format(count);

/** @param {number} share */
export const formatShare = (share) => (share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
