// Copy buttons, and forms whose faulty field lies in a closed section.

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

// A long form that is not yet sent survives a reload, in the address.
for (const form of document.querySelectorAll("form[data-keep]")) {
  form.addEventListener("change", () => {
    history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`);
  });
}
