"use strict";
const collator = new Intl.Collator(undefined, { numeric: true });
const FEWEST_ROWS_TO_FILTER = 25;
const PAPER_WIDTH = 660; // pixels, between the margins of A4 or Letter
const firstOrders = new WeakMap(); // each table's rows, as they came

function orderOf(cell) {
  const order = cell.dataset.order;
  return order === undefined ? cell.textContent : Number(order.replace("inf", "Infinity"));
}

function compare(a, b, sign) {
  // Undefined values come last, whichever way the column is sorted.
  if (Number.isNaN(a) || Number.isNaN(b)) return Number.isNaN(a) - Number.isNaN(b);
  if (typeof a === "number" && typeof b === "number") return sign * ((a > b) - (a < b));
  return sign * collator.compare(a, b);
}

// Clicks on a heading sort upwards, then downwards, and then undo the sort.
function sortBy(table, heading) {
  const sign = { ascending: -1, descending: 0 }[heading.ariaSort] ?? 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  const rows = firstOrders.get(table).map((row) => [orderOf(row.cells[heading.cellIndex]), row]);
  if (sign) {
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    rows.sort(([a], [b]) => compare(a, b, sign));
  }
  table.tBodies[0].replaceChildren();
  table.tBodies[0].append(...rows.map(([, row]) => row));
}

function addFilter(table) {
  const [input, output] = ["input", "output"].map((name) => document.createElement(name));
  Object.assign(input, { type: "search", placeholder: "Filter rows", ariaLabel: "Filter rows" });
  input.addEventListener("input", () => {
    const wanted = input.value.toLowerCase(), rows = firstOrders.get(table);
    for (const row of rows) {
      const names = Array.from(row.querySelectorAll(".text"), (cell) => cell.textContent);
      row.hidden = !names.join(" ").toLowerCase().includes(wanted);
    }
    const shown = rows.filter((row) => !row.hidden).length;
    const count = shown ? `${shown} of ${rows.length} rows` : "No match";
    output.textContent = wanted && `${count} for “${input.value}”`;
  });
  table.parentElement.before(input, output);
}

function enhance(table) {
  firstOrders.set(table, Array.from(table.tBodies[0].rows));
  for (const heading of table.tHead.rows[0].cells) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sortBy(table, heading));
  }
  if (table.tBodies[0].rows.length >= FEWEST_ROWS_TO_FILTER) addFilter(table);
  // The latest periods matter most.
  if (table.closest(".periods")) table.parentElement.scrollLeft = table.scrollWidth;
}

// The columns in runs that fit on paper, each after the leading columns of names.
function columnRuns(table) {
  const headings = Array.from(table.tHead.rows[0].cells);
  const keys = headings.splice(0, Math.max(headings.findIndex((own) => !own.matches(".text")), 1));
  const width = (cells) => cells.reduce((sum, cell) => sum + cell.offsetWidth, 0);
  const runs = [[...keys]];
  for (const heading of headings) {
    const run = runs.at(-1);
    if (run.length > keys.length && width([...run, heading]) > PAPER_WIDTH) runs.push([...keys]);
    runs.at(-1).push(heading);
  }
  return runs.map((run) => run.map((heading) => heading.cellIndex));
}

function copyWith(table, columns) {
  const copy = table.cloneNode(true);
  for (const row of Array.from(copy.rows)) row.replaceChildren(...columns.map((at) => row.cells[at]));
  return copy;
}

// Paper can neither unfold nor scroll.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  folded.forEach((own) => (own.open = true));
  document.body.classList.add("printing");
  const wide = Array.from(document.querySelectorAll("table"), (own) => [own, columnRuns(own)])
    .filter(([, runs]) => runs.length > 1)
    .map(([table, runs]) => [table, runs.map((run) => copyWith(table, run))]);
  for (const [table, copies] of wide) {
    table.after(...copies);
    table.hidden = true;
  }
  addEventListener("afterprint", () => {
    folded.forEach((own) => (own.open = false));
    document.body.classList.remove("printing");
    for (const [table, copies] of wide) {
      copies.forEach((own) => own.remove());
      table.hidden = false;
    }
  }, { once: true });
});

document.querySelectorAll("table").forEach(enhance);
