// Sorts and filters the page's tables, and saves its charts.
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

function download(url, chart, extension) {
  const link = document.createElement("a");
  const name = chart.getAttribute("aria-label").toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
  link.download = `${name}.${extension}`;
  link.href = url;
  link.click();
}

function svgUrl(chart) {
  const text = new XMLSerializer().serializeToString(chart);
  return `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}`;
}

function savePng(chart) {
  const scale = 3;
  const image = new Image();
  image.onload = () => {
    const canvas = document.createElement("canvas");
    canvas.width = scale * image.width;
    canvas.height = scale * image.height;
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    download(canvas.toDataURL("image/png"), chart, "png");
  };
  image.src = svgUrl(chart);
}

for (const chart of document.querySelectorAll("figure > svg")) {
  const buttons = document.createElement("nav");
  const saves = { SVG: () => download(svgUrl(chart), chart, "svg"), PNG: () => savePng(chart) };
  for (const [format, save] of Object.entries(saves)) {
    const button = buttons.appendChild(document.createElement("button"));
    button.textContent = `Save ${format}`;
    button.addEventListener("click", save);
  }
  chart.before(buttons);
}
for (const title of document.querySelectorAll("th")) {
  title.addEventListener("click", () => sortBy(title));
}
for (const box of document.querySelectorAll(".table input")) {
  box.addEventListener("input", () => filterBy(box));
}
