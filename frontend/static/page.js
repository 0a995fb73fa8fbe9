// What every page does: local times, confirmations, forms' keys and the compiling banner.

for (const time of document.querySelectorAll("time")) {
  const style = { dateStyle: "medium", timeStyle: "short" };
  time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
}

for (const form of document.querySelectorAll("form[data-confirm]")) {
  form.addEventListener("submit", (event) => {
    if (!confirm(form.dataset.confirm)) event.preventDefault();
  });
}

// After Back, sending the same form is meant as a new request and not as a second click.
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  for (const key of document.getElementsByName("form_key")) key.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
});

const banner = document.getElementById("compiling");
if (banner) {
  const timer = setInterval(async () => {
    const health = await fetch("/api/v1/health").then((answer) => answer.json(), () => null);
    if (health?.compiling === false) {
      // The banner stays, so that nothing moves under the pointer.
      banner.textContent = "The numerical core is ready.";
      clearInterval(timer);
    }
  }, 2000);
}
