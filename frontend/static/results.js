// Copy buttons, and the behaviour that the forms of analyses and studies share.

import { queryOf } from "./query.js";

for (const button of document.querySelectorAll("[data-copy]")) {
  // Browsers lend the clipboard only to secure pages.
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}

function reveal(field) {
  for (let at = field.closest("details"); at; at = at.parentElement.closest("details")) at.open = true;
}

document.addEventListener("invalid", (event) => reveal(event.target), true);
const faulty = document.querySelector("[aria-invalid]");
if (faulty) {
  reveal(faulty);
  faulty.focus();
}

// A field that applies only with one choice in another is neither shown nor sent without it.
for (const box of document.querySelectorAll("[data-only-with]")) {
  const choice = box.closest("form").elements[box.dataset.onlyWith];
  const follow = () => {
    box.hidden = choice.value !== box.dataset.onlyValue;
    box.querySelector("input, select").disabled = box.hidden;
  };
  choice.addEventListener("change", follow);
  addEventListener("pageshow", follow); // going back restores the choice without a change
  follow();
}

// A long form that is not yet sent survives a reload, in the address.
for (const form of document.querySelectorAll("form[data-keep]")) {
  form.addEventListener("change", () => {
    history.replaceState(null, "", `?${queryOf(form)}`);
  });
}
