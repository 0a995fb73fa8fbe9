// Draws the form again after each edit, since the model decides which fields there are.
// The server runs no values that the page did not show, so nothing is lost if this fails.

import { morph } from "./morph.js";
import { queryOf } from "./query.js";

const form = document.getElementById("own-study");
const address = () => `/studies/new?${queryOf(form)}`;
let asking;
let released = Promise.resolve();

async function redraw() {
  asking?.abort();
  const { signal } = (asking = new AbortController());
  const asked = address();
  history.replaceState(null, "", asked);
  const text = await fetch(asked, { signal }).then((answer) => answer.text()).catch(() => "");
  await released;
  const fresh = new DOMParser().parseFromString(text, "text/html").getElementById(form.id);
  if (signal.aborted || !fresh) return;
  // The answer would undo what has been typed since.
  if (address() !== asked) return redraw();
  morph(form, fresh);
}

form.addEventListener("change", redraw);

// Pressing Simulate ends an edit. Fields must not appear, or the button move, during that press.
form.addEventListener("pointerdown", (event) => {
  if (event.target.id !== "simulate") return;
  released = new Promise((resume) => {
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(resume), { once: true });
  });
});

form.addEventListener("submit", (event) => {
  asking?.abort();
  if (event.submitter?.id !== "redraw") return;
  event.preventDefault();
  redraw();
});
