// Reference levels and the order of an ordinal outcome, kept in the form's `levels` field.

const NAME = /`([^`]+)`|[\p{L}_.][\p{L}\p{M}\p{N}_.]*/gu;
const GROUPING = /\|(`[^`]*`|[^)])*/g;

function namesIn(text) {
  return new Set([...text.matchAll(NAME)].map((match) => match[1] ?? match[0]));
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function categoryControls(form, columns) {
  const { formula, family, levels: field } = form.elements;
  const order = form.querySelector("#order");
  const confirmed = form.querySelector("#order-confirmed");
  const references = form.querySelector("#references");
  let chosen = new Map();
  let ordinal;

  const levelsOf = (column) => chosen.get(column.name) ?? column.levels;
  const isFactor = (name) => formula.value.replaceAll("`", "").includes(`factor(${name})`);

  function store() {
    const used = namesIn(formula.value);
    field.value = JSON.stringify(Object.fromEntries([...chosen].filter(([name]) => used.has(name))));
  }

  function referenceField(column, index, isOutcome) {
    const select = element("select", { id: `reference-${index}` });
    const asNumber = column.kind === "number" && !isOutcome && !isFactor(column.name);
    if (asNumber) select.append(new Option("none: use as a number"));
    for (const level of column.levels) select.append(new Option(level, level));
    if (chosen.has(column.name)) select.value = levelsOf(column)[0];
    select.addEventListener("change", () => {
      const others = column.levels.filter((level) => level !== select.value);
      if (asNumber && select.selectedIndex === 0) chosen.delete(column.name);
      else chosen.set(column.name, [select.value, ...others]);
      store();
    });
    const label = isOutcome ? `${column.name} (outcome)` : column.name;
    return element("div", {}, element("label", { htmlFor: select.id }, label), select);
  }

  function moveButton(from, step) {
    const levels = [...levelsOf(ordinal)];
    const to = from + step;
    const button = element("button", { type: "button" }, step < 0 ? "↑" : "↓");
    button.ariaLabel = `Move ${levels[from]} ${step < 0 ? "up" : "down"}`;
    button.disabled = !(to in levels);
    button.addEventListener("click", () => {
      [levels[from], levels[to]] = [levels[to], levels[from]];
      chosen.set(ordinal.name, levels);
      show();
      const [up, down] = order.querySelectorAll("li")[to].querySelectorAll("button");
      ((step < 0 && !up.disabled) || down.disabled ? up : down).focus();
    });
    return button;
  }

  function showOrder() {
    order.hidden = !ordinal;
    // Labels have no order of their own, so the user must move or confirm them.
    confirmed.required = ordinal?.kind === "text";
    confirmed.parentElement.hidden = !confirmed.required;
    if (!ordinal) return;
    confirmed.checked = chosen.has(ordinal.name);
    const item = (level, at) =>
      element("li", {}, element("span", {}, level), moveButton(at, -1), moveButton(at, 1));
    order.querySelector("ol").replaceChildren(...levelsOf(ordinal).map(item));
  }

  function show() {
    const [left, right = ""] = formula.value.split("~");
    const predictors = namesIn(right.replace(GROUPING, ""));
    const listed = columns.filter((column) => column.levels);
    const outcome = listed.find((column) => column.name === left.trim().replaceAll("`", ""));
    const hasReference = ["binomial", "multinomial"].includes(family.value);
    const fields = listed
      .filter((column) => (column === outcome ? hasReference : predictors.has(column.name)))
      .map((column, index) => referenceField(column, index, column === outcome));
    references.querySelector(".fields").replaceChildren(...fields);
    references.hidden = !fields.length;
    ordinal = family.value === "ordinal" ? outcome : undefined;
    if (outcome && !hasReference && !ordinal) chosen.delete(outcome.name);
    showOrder();
    store();
  }

  confirmed.addEventListener("change", () => {
    if (confirmed.checked) chosen.set(ordinal.name, levelsOf(ordinal));
    else chosen.delete(ordinal.name);
    show();
  });

  return { show, set: (levels) => (chosen = new Map(Object.entries(levels))) };
}
