// Follows a job, and loads the page again when it has ended.

const panel = document.getElementById("job");
const bar = panel.querySelector("progress");

function show(state) {
  for (const text of panel.querySelectorAll("[data-state]")) text.hidden = text.dataset.state !== state;
}

function left(seconds) {
  if (!seconds) return "";
  return `, about ${seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`} left`;
}

for (;;) {
  try {
    const answer = await fetch(`/jobs/${panel.dataset.job}/progress`);
    if (answer.status >= 500 || answer.status === 429) throw new Error(answer.statusText);
    if (!answer.ok || answer.redirected) break; // deleted, or signed out
    const job = await answer.json();
    if (!["queued", "running"].includes(job.status)) break;
    show(job.compiling ? "compiling" : job.status);
    if (job.progress) {
      bar.value = job.progress;
      bar.nextElementSibling.textContent = `${Math.floor(100 * job.progress)}%${left(job.seconds_left)}`;
    }
  } catch {
    show("offline");
    await new Promise((resume) => setTimeout(resume, 2000));
  }
}
location.reload();
