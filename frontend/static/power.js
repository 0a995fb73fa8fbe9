// Answers as the design is typed, and keeps the address in step with it.

const form = document.getElementById("design");
let asking, timer;

async function update() {
  asking?.abort();
  asking = new AbortController();
  const address = `/power?${new URLSearchParams(new FormData(form))}`;
  const status = document.querySelector("#answer [role=status]");
  try {
    const answer = await fetch(address, { signal: asking.signal });
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    for (const part of ["#answer [role=status]", "#figures"]) {
      document.querySelector(part).replaceChildren(...page.querySelector(part).childNodes);
    }
    history.replaceState(null, "", address);
  } catch (error) {
    if (error.name === "AbortError") return;
    // The last answer belongs to another design.
    status.textContent = "The server did not answer. Press Calculate to try again.";
    document.getElementById("figures").replaceChildren();
  }
}

form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(update, 120);
});
