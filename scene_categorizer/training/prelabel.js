"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const category = data.header.indexOf("category");
let unsaved = false;

for (const select of document.querySelectorAll("select")) {
  const row = data.rows[select.dataset.row];
  select.append(...data.classes.map((name) => new Option(name || "(leave out)", name)));
  select.value = row[category];
  select.addEventListener("change", () => {
    row.splice(category, 3, select.value, "", "corrected");
    unsaved = true;
  });
}

document.getElementById("save").addEventListener("click", () => {
  const quoted = (cell) => `"${String(cell).replaceAll('"', '""')}"`;
  const lines = [data.header, ...data.rows].map((row) => row.map(quoted).join(",") + "\n");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(lines, { type: "text/csv" }));
  link.download = data.name;
  link.click();
  unsaved = false;
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
