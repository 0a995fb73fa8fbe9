// What every tool that prepares data does: a double click makes one data set, not two.

const form = document.querySelector("form.tool");
const button = form.querySelector("button.primary");

form.addEventListener("submit", (event) => {
  if (button.ariaDisabled) event.preventDefault();
  button.ariaDisabled = "true";
});
window.addEventListener("pageshow", () => button?.removeAttribute("aria-disabled"));
// After a question or a refusal, Back then gives the form and not a request to send it again.
history.replaceState(history.state, "");
form.querySelector(".question:not(:has(:checked)) input")?.focus();
