// Sends each change to the server, which alone reads and writes formulas, and shows its answer.

import { morph } from "./morph.js";

const TYPING_PAUSE_MS = 250;
const MOST_UNDONE = 50;
const form = document.getElementById("model");
const formula = document.getElementById("formula");
const unanswered = document.getElementById("unanswered");
const signIn = document.getElementById("sign-in");
const path = form.getAttribute("action");
const addressOf = (draft) => `${path}?${new URLSearchParams({ draft })}`;

// A model is a draft with the history of edits that led to it.
const modelOf = (copy) => ({
  draft: JSON.parse(copy.querySelector("#draft").value),
  history: JSON.parse(copy.querySelector("#history").value),
});

// The browser keeps these with the address, so that they survive a reload and Back.
const saved = history.state;
const earlierModels = saved?.earlierModels ?? [];
let lastOp = null;

let shown = form.cloneNode(true);
// Edits that come faster than their answers make one change, with one message and one Undo.
let change = null;
let answered = Promise.resolve();
let waiting = 0;
let typing = null;
let checking = null;

function remember() {
  history.replaceState({ model: modelOf(form), earlierModels }, "", addressOf(form.querySelector("#draft").value));
  // A formula that was typed after the session ended is not in the draft.
  const next = addressOf(JSON.stringify({ ...modelOf(form).draft, formula: formula.value }));
  signIn?.setAttribute("href", `/login?${new URLSearchParams({ next })}`);
  form.querySelector("#undo").ariaDisabled = earlierModels.length ? null : "true";
}

async function ask(model, edits, quick) {
  const answer = await fetch(`${path}/preview`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ ...model, unshown: edits.slice(0, -1), edit: edits.at(-1), quick }),
    redirect: "error",
  });
  if (!answer.ok) throw new Error(answer.statusText);
  return new DOMParser().parseFromString(await answer.text(), "text/html").forms[0];
}

// One request at a time, so that no quick click is lost. `prepare` says what to ask for.
function send(prepare) {
  waiting += 1;
  form.ariaBusy = "true";
  answered = answered.then(async () => {
    prepare();
    const fresh = await ask(change.from, change.edits, true).catch(() => null);
    unanswered.hidden = Boolean(fresh);
    const failed = fresh ? null : change.edits.pop();
    shown = fresh ?? shown;
    waiting -= 1;
    if (!waiting && !typing) show(failed?.op === "formula");
  });
}

function sendEdit(edit) {
  send(() => {
    if (!change?.edits.length) startChange(modelOf(shown), modelOf(shown));
    change.edits.push(edit);
  });
}

function sendExample(draft) {
  send(() => startChange({ draft }, modelOf(shown)));
}

function undo() {
  send(() => {
    finishChange();
    const earlier = earlierModels.at(-1);
    startChange(earlier ?? modelOf(shown), null);
    change.undoes = Boolean(earlier);
  });
}

// `before` is the model that Undo will go back to.
function startChange(from, before) {
  finishChange();
  change = { from, before, edits: [] };
}

function finishChange() {
  if (!change) return;
  const { before, edits, undoes } = change;
  change = null;
  if (undoes && unanswered.hidden) earlierModels.pop();
  // Pauses in typing are not changes of their own.
  const goesOn = lastOp === "formula" && edits.length && edits.every((edit) => edit.op === "formula");
  lastOp = edits.at(-1)?.op;
  if (!before || goesOn || JSON.stringify(before.draft) === JSON.stringify(modelOf(shown).draft)) return;
  earlierModels.push(before);
  if (earlierModels.length > MOST_UNDONE) earlierModels.shift();
}

function show(keepTyped) {
  finishChange();
  const typed = formula.value;
  const step = document.activeElement.closest(".step");
  morph(form, shown.cloneNode(true));
  for (const problem of form.querySelectorAll("details [data-problem]")) problem.closest("details").open = true;
  if (keepTyped) formula.value = typed;
  // The control that had the focus may be gone.
  if (step && document.activeElement === document.body) step.querySelector("input, select")?.focus({ preventScroll: true });
  remember();
  if (unanswered.hidden && "provisional" in shown.dataset) {
    form.ariaBusy = "true";
    checking ??= check();
  }
}

// A large table's quick answer is followed by one from all its rows, which holds up no click.
async function check() {
  const asked = shown;
  const fresh = await ask(modelOf(asked), [], false).catch(() => null);
  checking = null;
  if (shown === asked) {
    unanswered.hidden = Boolean(fresh);
    fresh?.querySelector("#last-change").replaceWith(asked.querySelector("#last-change").cloneNode(true));
    shown = fresh ?? shown;
  }
  if (!waiting && !typing) show(!unanswered.hidden);
}

function sendTyped() {
  if (!typing) return;
  clearTimeout(typing.timer);
  const { edit } = typing;
  typing = null;
  sendEdit(edit);
}

function type(edit) {
  if (typing?.edit.op !== edit.op) sendTyped();
  clearTimeout(typing?.timer);
  typing = { edit, timer: setTimeout(sendTyped, TYPING_PAUSE_MS) };
  form.ariaBusy = "true";
}

function use(control) {
  sendTyped();
  const { draft, takes } = control.dataset;
  if (control.id === "undo") return undo();
  if (draft) return sendExample(JSON.parse(draft));
  const edit = JSON.parse(control.dataset.edit);
  if (control.type === "checkbox") edit.on = control.checked;
  if (control.matches("select")) edit.value = control.value;
  if (takes) {
    const values = [...control.parentElement.querySelectorAll("select")].map((list) => list.value);
    edit[takes] = takes === "term" ? values.flatMap((value) => JSON.parse(value)) : values;
  }
  sendEdit(edit);
}

form.addEventListener("input", ({ target }) => {
  if (target === formula) type({ op: "formula", value: formula.value });
  else if (target.type === "number") {
    const value = target.value && String(Math.min(Math.trunc(target.valueAsNumber), 1e6));
    type({ ...JSON.parse(target.dataset.edit), value });
  } else if (target.matches("[data-edit]")) use(target);
});
form.addEventListener("click", ({ target }) => {
  if (target.matches("button[data-edit], button[data-draft], #undo")) use(target);
});
formula.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    form.querySelector("button.primary").click();
  }
});
// Text fields keep their own undoing.
document.addEventListener("keydown", (event) => {
  const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey;
  if (isUndo && !event.target.matches("textarea, [type=number]")) {
    event.preventDefault();
    use(form.querySelector("#undo"));
  }
});
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  sendTyped();
  while (waiting || checking) await Promise.all([answered, checking]);
  const obstacle = form.querySelector("[data-problem]") ?? (formula.value.trim() ? null : form.querySelector("#outcomes input"));
  if (!unanswered.hidden) unanswered.scrollIntoView({ block: "nearest" });
  else if (obstacle) {
    obstacle.closest("details")?.setAttribute("open", "");
    obstacle.focus();
  } else {
    // If the session has ended, signing in leads back to this address.
    form.action = location.href;
    form.submit();
  }
});

if (saved?.model.history.edits) send(() => startChange(saved.model, null));
else remember();
