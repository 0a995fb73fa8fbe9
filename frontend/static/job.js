// Follows a job, and loads the page again when it has ended.

const panel = document.getElementById("job");
const bar = panel.querySelector("progress");

let state = panel.querySelector("[data-state]:not([hidden])").dataset.state;
let trouble = "";

function show(newState = state) {
  state = newState;
  const shown = trouble ? "stuck" : state;
  for (const text of panel.querySelectorAll("[data-state]")) text.hidden = text.dataset.state !== shown;
}

// Apart from the job's progress, which a frozen database would never give.
setInterval(async () => {
  const answer = await fetch("/api/v1/health").catch(() => null);
  const problem = answer?.status === 503 ? await answer.json().catch(() => null) : null;
  if (trouble !== (problem?.detail ?? "")) {
    trouble = panel.querySelector("[data-reason]").textContent = problem?.detail ?? "";
    show();
  }
}, 3000);

function left(seconds) {
  if (!seconds) return "";
  return `, about ${seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`} left`;
}

// A form that is sent chooses the next page. Delete and Cancel end the job before that page comes,
// so a reload from here would overtake it.
const leaving = new AbortController();
addEventListener("submit", (event) => event.defaultPrevented || leaving.abort());

// For a job that was deleted elsewhere, perhaps along with its model or its data set.
async function nearestList() {
  const trail = [...document.querySelectorAll(".trail a")].map((link) => link.href).reverse();
  for (const address of [location.pathname, ...trail]) {
    if ((await fetch(address)).ok) return address;
  }
  return "/";
}

let list;
while (!leaving.signal.aborted) {
  try {
    const answer = await fetch(`/jobs/${panel.dataset.job}/progress`, { signal: leaving.signal });
    if (answer.status >= 500 || answer.status === 429) throw new Error(answer.statusText);
    if (answer.status === 404) list = await nearestList();
    if (!answer.ok || answer.redirected) break; // deleted, or signed out
    const job = await answer.json();
    if (!["queued", "running"].includes(job.status)) break;
    show(job.compiling ? "compiling" : job.status);
    if (job.progress) {
      bar.value = job.progress;
      bar.nextElementSibling.textContent = `${Math.floor(100 * job.progress)}%${left(job.seconds_left)}`;
    }
  } catch {
    if (leaving.signal.aborted) break;
    show("offline");
    await new Promise((resume) => setTimeout(resume, 2000));
  }
}
if (!leaving.signal.aborted) {
  if (list) location.replace(list);
  else location.reload();
}
