// The model form: offers what suits the chosen family, and keeps the formula's columns in view.

import { categoryControls } from "./categories.js";

const form = document.getElementById("model");
const { entered, columns, choices } = JSON.parse(form.querySelector("script").textContent);
const { formula, family, link, method, quadrature_points: points, reml } = form.elements;
const categories = categoryControls(form, columns);

function offer(select, values, wanted, labels = {}) {
  select.replaceChildren(...values.map((value) => new Option(labels[value] ?? value, value)));
  if (values.includes(wanted)) select.value = wanted;
}

// A disabled field is not sent.
function useIf(field, applies) {
  field.disabled = field.parentElement.hidden = !applies;
}

function refresh(wanted = { link: link.value, method: method.value }) {
  offer(link, choices.links[family.value], wanted.link);
  offer(method, choices.methods[family.value], wanted.method, choices.method_labels);
  useIf(link, link.length > 1);
  useIf(points, method.value === "agq");
  useIf(reml, ["mql", "pql"].includes(method.value));
  categories.show();
}

function fill(spec) {
  formula.value = spec.formula;
  family.value = spec.family in choices.families ? spec.family : "gaussian";
  points.value = spec.quadrature_points ?? "";
  reml.checked = spec.reml;
  categories.set(spec.levels ?? {});
  refresh({ link: spec.link, method: spec.quadrature_points ? "agq" : spec.method });
}

function insert(name) {
  const written = /^\p{L}[\p{L}\p{N}_.]*$/u.test(name) ? name : `\`${name}\``;
  const before = formula.value.slice(0, formula.selectionStart);
  let text = written;
  if (!formula.value.trim()) text = `${written} ~ `;
  else if (/[\p{L}\p{N}_`)]\s*$/u.test(before)) text = `${before.endsWith(" ") ? "" : " "}+ ${written}`;
  formula.setRangeText(text, formula.selectionStart, formula.selectionEnd, "end");
  formula.focus();
  categories.show();
}

family.addEventListener("change", () => refresh());
method.addEventListener("change", () => refresh());
formula.addEventListener("input", categories.show);
formula.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    form.requestSubmit();
  }
});
for (const button of document.querySelectorAll("[data-spec]")) {
  button.addEventListener("click", () => fill(JSON.parse(button.dataset.spec)));
}
for (const button of document.querySelectorAll("[data-column]")) {
  button.addEventListener("click", () => insert(button.dataset.column));
}

// The Back button then returns to the model as it was sent.
form.addEventListener("submit", () => {
  const sent = Object.fromEntries(new FormData(form));
  history.replaceState({ ...sent, reml: "reml" in sent, levels: JSON.parse(sent.levels) }, "");
});

fill(document.getElementById("model-error") ? entered : history.state ?? entered);
