"use strict";
(() => {
  const filters = document.getElementById("filters");
  if (!filters) return;
  const [text, verdict, kind, shown] = ["text", "verdict", "kind", "shown"].map((id) => document.getElementById(id));
  const number = (n) => n.toLocaleString("en-US");

  const chunks = Array.from(document.querySelectorAll("tbody"), (body) => ({
    body,
    rows: Array.from(body.rows, (element) => ({
      element,
      verdict: element.cells[0].textContent,
      kind: element.cells[2].firstElementChild.textContent,
      text: Array.from(element.cells, (cell) => cell.textContent).join(" ").toLowerCase(),
    })),
  }));
  const total = chunks.reduce((sum, chunk) => sum + chunk.rows.length, 0);

  function filter() {
    const words = text.value.toLowerCase().split(/\s+/);
    const [wantedVerdict, wantedKind] = [verdict.value, kind.value];
    const matches = (row) =>
      (!wantedVerdict || row.verdict === wantedVerdict) &&
      (!wantedKind || row.kind === wantedKind) &&
      words.every((word) => row.text.includes(word));
    let found = 0;
    for (const { body, rows } of chunks) {
      let left = 0;
      for (const row of rows) {
        if (!row.element.toggleAttribute("hidden", !matches(row))) left++;
      }
      body.hidden = left === 0;
      // The style sheet estimates the height of a chunk that is off the screen from this.
      body.style.setProperty("--rows", left);
      found += left;
    }
    shown.textContent = found === 0 ? "No object matches." : `Showing ${number(found)} of ${number(total)}.`;
  }

  filters.addEventListener("input", filter);
  filters.hidden = false;
  filter();
})();
