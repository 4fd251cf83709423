// What the whole page has: tooltips, its contents, views to choose among, and tables that sort.
/* exported all, one, showTip, hideTip, scrollToPart, shortened */
"use strict";

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {HTMLElement[]}
 */
function all(selector, within = document) {
  return Array.from(within.querySelectorAll(selector));
}

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 */
function one(selector, within = document) {
  return /** @type {HTMLElement} */ (within.querySelector(selector));
}

/**
 * As much of a text as fits, which may be nothing.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} room in pixels
 */
function shortened(pen, text, room) {
  if (room < 20) return "";
  const width = pen.measureText(text).width;
  if (width <= room) return text;
  const letters = Math.floor(text.length * room / width) - 2;
  return letters < 3 ? "" : `${text.slice(0, letters)}\u2026`;
}

const tip = document.body.appendChild(document.createElement("aside"));
tip.id = "tip";
tip.hidden = true;

/**
 * @param {MouseEvent} pointer
 * @param {string} title
 * @param {string[][]} details names and values
 */
function showTip(pointer, title, details) {
  const heading = document.createElement("b");
  const grid = document.createElement("div");
  heading.textContent = title;
  for (const text of details.flat()) {
    grid.appendChild(document.createElement("span")).textContent = text;
  }
  tip.replaceChildren(heading, grid);
  tip.hidden = false;
  const { clientWidth, clientHeight } = document.documentElement;
  const below = pointer.clientY + 18;
  const top = below + tip.offsetHeight < clientHeight ? below : below - 28 - tip.offsetHeight;
  tip.style.left = `${Math.min(pointer.clientX + 12, clientWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${Math.max(top, 0)}px`;
}

function hideTip() {
  tip.hidden = true;
}

/**
 * In a notebook's frame, a link to "#part" would load the notebook, and scrollIntoView() move it.
 * @param {Element} part
 */
function scrollToPart(part) {
  scrollBy(0, part.getBoundingClientRect().top - one("nav").offsetHeight - 12);
}

/** @param {HTMLElement} table */
function makeSortable(table) {
  const rows = all("tbody tr", table);
  // Indented rows belong to the one above.
  if (rows.length < 3 || table.querySelector("tbody th.in")) return;
  table.classList.add("sortable");
  const headings = all("thead th", table);
  headings.forEach((heading, column) => {
    const cellOf = (/** @type {Element} */ row) => row.children[column];
    const numberOf = (/** @type {Element} */ row) => cellOf(row).getAttribute("data-value");
    const isNumeric = rows.some(numberOf);
    const sort = () => {
      const last = heading.getAttribute("aria-sort");
      const descends = last ? last === "ascending" : isNumeric;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
      const [sign, words] = [descends ? -1 : 1, new Intl.Collator("en", { numeric: true })];
      // A figure that was not measured is neither large nor small, and comes last.
      rows.sort((a, b) => isNumeric
        ? Number(!numberOf(a)) - Number(!numberOf(b)) ||
          sign * (Number(numberOf(a)) - Number(numberOf(b)))
        : sign * words.compare(cellOf(a).textContent ?? "", cellOf(b).textContent ?? ""));
      one("tbody", table).append(...rows);
    };
    heading.tabIndex = 0;
    heading.addEventListener("click", sort);
    heading.addEventListener("keydown", (event) => event.key === "Enter" && sort());
  });
}

/**
 * Shows only the first rows of a long table, and any regression, until the reader asks for all.
 * @param {HTMLElement} table
 */
function foldLongTable(table) {
  const rows = all("tbody tr", table).length;
  if (rows <= 15 || table.closest(".reference")) return;
  const button = document.createElement("button");
  const toggle = () => {
    button.textContent = table.classList.toggle("folded") ? `Show all ${rows} rows` : "Show fewer";
  };
  toggle();
  button.addEventListener("click", toggle);
  table.after(button);
}

document.body.classList.add("scripted");
all("table").forEach(makeSortable);
all("table").forEach(foldLongTable);
for (const cell of all("td.share")) {
  cell.style.setProperty("--share", `${100 * Math.min(Number(cell.dataset.value), 1)}%`);
}

for (const type of /** @type {const} */ (["pointermove", "pointerdown"])) {
  document.addEventListener(type, (event) => {
    if (!(event.target instanceof Element) || event.target instanceof HTMLCanvasElement) return;
    const text = event.target.closest("[data-tip]")?.getAttribute("data-tip");
    if (!text) return hideTip();
    const [title, ...lines] = text.split("\n");
    showTip(event, title, lines.map((line) => line.split("\t")));
  });
}
document.documentElement.addEventListener("mouseleave", hideTip);

const links = all("nav a");
const parts = links.map((link) => one(link.getAttribute("href") ?? ""));
links.forEach((link, position) => link.addEventListener("click", (event) => {
  event.preventDefault();
  scrollToPart(parts[position]);
}));
addEventListener("scroll", () => {
  hideTip();
  const passed = parts.filter((part) => part.getBoundingClientRect().top < innerHeight / 4).length;
  links.forEach((link, position) => link.toggleAttribute("aria-current", position === passed - 1));
});

for (const switcher of all(".switcher")) {
  const buttons = all(".choices button", switcher);
  const views = all(":scope > :not(.choices)", switcher);
  for (const chosen of buttons) {
    chosen.addEventListener("click", () => buttons.forEach((button, position) => {
      button.setAttribute("aria-pressed", String(button === chosen));
      views[position].hidden = button !== chosen;
    }));
  }
}
