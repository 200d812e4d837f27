"use strict";
const collator = new Intl.Collator(undefined, { numeric: true });
const FEWEST_ROWS_TO_FILTER = 25;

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

function sortBy(table, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const body = table.tBodies[0];
  const rows = Array.from(body.rows, (row) => [orderOf(row.cells[heading.cellIndex]), row]);
  rows.sort(([a], [b]) => compare(a, b, sign));
  body.replaceChildren();
  body.append(...rows.map(([, row]) => row));
}

function addFilter(table) {
  const input = document.createElement("input");
  Object.assign(input, { type: "search", placeholder: "Filter rows", ariaLabel: "Filter rows" });
  input.addEventListener("input", () => {
    const wanted = input.value.toLowerCase();
    for (const row of Array.from(table.tBodies[0].rows)) {
      const names = Array.from(row.querySelectorAll(".text"), (cell) => cell.textContent);
      row.hidden = !names.join(" ").toLowerCase().includes(wanted);
    }
  });
  table.parentElement.before(input);
}

function enhance(table) {
  for (const heading of table.tHead.rows[0].cells) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sortBy(table, heading));
  }
  if (table.tBodies[0].rows.length >= FEWEST_ROWS_TO_FILTER) addFilter(table);
  // The latest periods matter most.
  if (table.closest(".grid")) table.parentElement.scrollLeft = table.scrollWidth;
}

document.querySelectorAll("table").forEach(enhance);
