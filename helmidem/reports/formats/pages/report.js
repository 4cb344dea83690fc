const [filters, search, state, deployer, shown] = ["filters", "search", "state", "deployer", "shown"].map((id) =>
  document.getElementById(id),
);
const rows = [...document.querySelectorAll(".grid details")].map((row) => [row, row.textContent.toLowerCase()]);

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const [row, text] of rows) {
    row.hidden = !(
      words.every((word) => text.includes(word)) &&
      (!state.value || row.dataset.state === state.value) &&
      (!deployer.value || row.dataset.unstableUnder.split(" ").includes(deployer.value))
    );
  }
  shown.value = `${rows.filter(([row]) => !row.hidden).length} of ${rows.length} shown`;
}

filters.addEventListener("input", filter);
filters.addEventListener("submit", (event) => event.preventDefault());
addEventListener("pageshow", filter); // going back restores the form without an input event
filters.hidden = false;
filter();
