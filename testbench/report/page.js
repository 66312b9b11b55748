// Sorts and filters the page's tables.
"use strict";

function sortBy(title) {
  const body = title.closest("table").tBodies[0];
  const numeric = title.classList.contains("number");
  const sorted = title.getAttribute("aria-sort");
  const falling = sorted ? sorted === "ascending" : numeric;
  for (const other of title.parentElement.cells) other.removeAttribute("aria-sort");
  title.setAttribute("aria-sort", falling ? "descending" : "ascending");

  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[title.cellIndex];
    return { row, key: numeric ? cell?.dataset.number : cell?.textContent };
  });
  const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  const known = keyed.filter(({ key }) => key !== undefined);
  known.sort((a, b) => (falling ? compare(b.key, a.key) : compare(a.key, b.key)));
  for (const { row } of known) body.append(row);
  for (const { row, key } of keyed) if (key === undefined) body.append(row);
}

function filterBy(box) {
  const wanted = box.value.toLowerCase();
  for (const row of box.parentElement.querySelector("tbody").rows) {
    row.hidden = !row.textContent.toLowerCase().includes(wanted);
  }
}

for (const title of document.querySelectorAll("th")) {
  title.addEventListener("click", () => sortBy(title));
}
for (const box of document.querySelectorAll(".table input")) {
  box.addEventListener("input", () => filterBy(box));
}
