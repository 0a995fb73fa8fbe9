// Shows the fields that suit a column's type, and moves its categories up and down.

const form = document.querySelector("form.tool");
const type = form.querySelector("[name=type]");

function showFields() {
  for (const part of form.querySelectorAll("[data-for-type]")) part.hidden = !part.dataset.forType.split(" ").includes(type.value);
}

form.addEventListener("click", ({ target }) => {
  // The neighbour moves, so that the button keeps the focus.
  const item = target.closest("li");
  if (target.dataset.move === "up" && item.previousElementSibling) item.after(item.previousElementSibling);
  if (target.dataset.move === "down" && item.nextElementSibling) item.before(item.nextElementSibling);
});
type?.addEventListener("change", showFields);
// On the way back, the browser restores the type after this script has run.
window.addEventListener("pageshow", showFields);
showFields();
