// What every tool that prepares data does.

const form = document.querySelector("form.tool");

// After a question or a refusal, Back then gives the form and not a request to send it again.
history.replaceState(history.state, "");
form.querySelector(".question:not(:has(:checked)) input")?.focus();
