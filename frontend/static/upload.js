// Sends the upload without leaving the page, so that a refused file stays chosen.

const form = document.getElementById("upload");
const input = form.elements.file;
const drop = form.querySelector(".drop");
const button = form.querySelector("button");
const error = document.getElementById("upload-error");

function refuse(message) {
  error.textContent = message;
  error.hidden = false;
  if (message.includes("option")) form.querySelector("details").open = true;
  error.scrollIntoView({ block: "nearest" });
}

form.addEventListener("dragover", (event) => {
  event.preventDefault();
  drop.classList.add("over");
});
form.addEventListener("dragleave", () => drop.classList.remove("over"));
form.addEventListener("drop", (event) => {
  event.preventDefault();
  drop.classList.remove("over");
  if (event.dataTransfer.files.length === 1) input.files = event.dataTransfer.files;
  else refuse("Drop one file at a time.");
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (input.files[0].size > form.dataset.maxMb * 2 ** 20) return refuse(form.dataset.tooLarge);
  error.hidden = true;
  button.disabled = true;
  button.textContent = "Reading the file…";
  try {
    const answer = await fetch("/api/v1/datasets", { method: "POST", body: new FormData(form) });
    const body = await answer.json();
    if (answer.ok) location.assign(`/datasets/${body.id}`);
    else refuse(body.detail);
  } catch {
    refuse("The upload did not arrive. If the file has changed, choose it again; if not, check that tierfit is running.");
  }
  button.disabled = false;
  button.textContent = "Upload";
});
