// Follows a job, and loads the page again when it has ended.

const panel = document.getElementById("job");

function show(state) {
  for (const text of panel.querySelectorAll("[data-state]")) text.hidden = text.dataset.state !== state;
}

for (;;) {
  try {
    const answer = await fetch(`/api/v1/jobs/${panel.dataset.job}?wait=1`);
    if (answer.status >= 500) throw new Error(answer.statusText);
    const job = await answer.json();
    if (!["queued", "running"].includes(job.status)) break;
    show(job.compiling ? "compiling" : job.status);
  } catch {
    show("offline");
    await new Promise((resume) => setTimeout(resume, 2000));
  }
}
location.reload();
