// Edits the grid of measures by waves. Each edit changes a plain copy, which is then drawn.

const form = document.querySelector("form.tool");
const table = form.querySelector("table.waves");
const MOST_OPTIONS = 20_000;
const MOST_NAMED = 30;

const columns = table ? JSON.parse(table.dataset.columns) : [];
const earlierGrids = [];
let shown;

const all = (selector, within = table) => [...within.querySelectorAll(selector)];
const copyOf = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

// A wave keeps the name that it came with, so that a set of columns finds it after a renaming.
function read() {
  return {
    waves: all("[name=wave]").map((input) => ({ name: input.value, original: input.defaultValue })),
    measures: all("tbody tr").map((row) => ({
      name: row.querySelector("input").value,
      cells: all("select", row).map((select) => select.value),
    })),
  };
}

function draw({ waves, measures }) {
  for (const heading of all("thead th").slice(1)) heading.remove();
  for (const { name, original } of waves) {
    const heading = copyOf("new-wave");
    Object.assign(heading.querySelector("input"), { defaultValue: original, value: name });
    table.tHead.rows[0].lastElementChild.before(heading);
  }
  table.tBodies[0].replaceChildren(...measures.map(drawMeasure));
}

function drawMeasure({ name, cells }) {
  const row = copyOf("new-measure");
  row.querySelector("input").value = name;
  for (const column of cells) {
    const cell = copyOf("new-cell");
    if (column) cell.firstElementChild.add(new Option(column, column, true, true));
    row.lastElementChild.before(cell);
  }
  return row;
}

function offerColumns(select) {
  if (select.length > columns.length) return;
  const chosen = select.value;
  select.length = 1;
  select.append(...columns.map((name) => new Option(name, name)));
  select.value = chosen;
}

function labelControls({ waves, measures }) {
  all("thead th").slice(1).forEach((heading, k) => {
    const [earlier, later, remove] = all("button", heading);
    heading.querySelector("input").ariaLabel = `Name of wave ${k + 1}`;
    Object.assign(earlier, { ariaLabel: `Move wave ${waves[k].name} earlier`, disabled: k === 0 });
    Object.assign(later, { ariaLabel: `Move wave ${waves[k].name} later`, disabled: k === waves.length - 1 });
    Object.assign(remove, { ariaLabel: `Remove wave ${waves[k].name}`, disabled: waves.length <= 2 });
  });
  all("tbody tr").forEach((row, m) => {
    const name = measures[m].name || `measure ${m + 1}`;
    row.querySelector("input").ariaLabel = `Name of measure ${m + 1}`;
    row.querySelector("button").ariaLabel = `Remove ${name}`;
    all("select", row).forEach((select, k) => (select.ariaLabel = `${name} in wave ${waves[k].name}`));
  });
}

function showWhatIsLeft({ measures }) {
  const used = new Set(measures.flatMap(({ cells }) => cells));
  const sets = all("[data-cells]", form);
  for (const set of sets) set.hidden = JSON.parse(set.dataset.cells).some(([, column]) => used.has(column));
  document.getElementById("other-sets").hidden = sets.every((set) => set.hidden);
  const left = columns.filter((name) => !used.has(name));
  const more = left.length > MOST_NAMED ? ` and ${left.length - MOST_NAMED} more` : "";
  document.getElementById("repeated").textContent = left.length
    ? `These columns stay as they are, and are repeated in each wave’s row: ${left.slice(0, MOST_NAMED).join(", ")}${more}.`
    : "Every column is in the grid, so name a new column of ids to keep each person’s rows together.";
}

function refresh() {
  shown = read();
  labelControls(shown);
  showWhatIsLeft(shown);
  form.querySelector("[data-do=undo]").disabled = !earlierGrids.length;
  // A large grid's lists are filled when they are used.
  const selects = all("select");
  if (selects.length * columns.length <= MOST_OPTIONS) selects.forEach(offerColumns);
}

// The browser would restore the fields by their places, which an edit changes.
function remember() {
  refresh();
  history.replaceState({ grid: shown }, "");
}

function insertWave(grid, place, name) {
  grid.waves.splice(place, 0, { name, original: name });
  for (const { cells } of grid.measures) cells.splice(place, 0, "");
}

function swapWaves(grid, one, other) {
  for (const list of [grid.waves, ...grid.measures.map(({ cells }) => cells)]) {
    [list[one], list[other]] = [list[other], list[one]];
  }
}

function addSet(grid, { dataset }) {
  grid.measures = grid.measures.filter(({ name, cells }) => name || cells.some(Boolean));
  if (!grid.measures.length) grid.waves = [];
  const measure = { name: dataset.name, cells: grid.waves.map(() => "") };
  grid.measures.push(measure);
  for (const [wave, column] of JSON.parse(dataset.cells)) {
    let place = grid.waves.findIndex(({ original }) => original === wave);
    if (place < 0) {
      const later = grid.waves.findIndex(({ original }) => Number(original) > Number(wave));
      place = later < 0 ? grid.waves.length : later;
      insertWave(grid, place, wave);
    }
    measure.cells[place] = column;
  }
}

const waveOf = (button) => button.closest("th").cellIndex - 1;
const inWave = (place, selector) => `thead th:nth-child(${place + 2}) ${selector}`;
const LAST_MEASURE = "tbody tr:last-child input";

// Each returns a selector of the control that should have the focus afterwards.
const EDITS = {
  addMeasure(grid) {
    grid.measures.push({ name: "", cells: grid.waves.map(() => "") });
    return LAST_MEASURE;
  },
  addSet(grid, button) {
    addSet(grid, button);
    return LAST_MEASURE;
  },
  removeMeasure(grid, button) {
    grid.measures.splice(button.closest("tr").sectionRowIndex, 1);
    return "[data-do=undo]";
  },
  addWave(grid) {
    insertWave(grid, grid.waves.length, "");
    return inWave(grid.waves.length - 1, "input");
  },
  removeWave(grid, button) {
    for (const list of [grid.waves, ...grid.measures.map(({ cells }) => cells)]) list.splice(waveOf(button), 1);
    return "[data-do=undo]";
  },
  earlier(grid, button) {
    swapWaves(grid, waveOf(button), waveOf(button) - 1);
    return inWave(waveOf(button) - 1, "button:enabled");
  },
  later(grid, button) {
    swapWaves(grid, waveOf(button), waveOf(button) + 1);
    return inWave(waveOf(button) + 1, ":is([data-do=later]:enabled, input)");
  },
};

function edit({ target, detail }) {
  const action = target.dataset.do;
  // The second click of a double click would remove the neighbour that has moved up.
  if (!action || (detail > 1 && action.startsWith("remove"))) return;
  const grid = action === "undo" ? earlierGrids.pop() : read();
  if (action !== "undo") earlierGrids.push(read());
  const focus = EDITS[action]?.(grid, target);
  draw(grid);
  remember();
  if (focus) form.querySelector(focus).focus({ preventScroll: action.startsWith("remove") });
}

if (table) {
  if (history.state?.grid) draw(history.state.grid);
  remember();
  form.addEventListener("click", edit);
  table.addEventListener("change", () => {
    earlierGrids.push(shown);
    remember();
  });
  for (const type of ["focusin", "pointerdown"]) {
    table.addEventListener(type, ({ target }) => target.matches("select") && offerColumns(target));
  }
}
