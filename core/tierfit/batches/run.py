"""A batch's fits, in chunks that any process can run, and the result that they make together."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import pandas as pd

from tierfit.batches.left_out import left_out_of
from tierfit.batches.plan import Plan, Task, check_batch, plan_batch
from tierfit.errors import InputError
from tierfit.fitting import AnyFit, fit_spec
from tierfit.model.coding_registry import TREATMENT
from tierfit.model.derived.recoding import predictor_categories
from tierfit.model.rows.parts import blaming
from tierfit.result import Note
from tierfit.runtime import checkpoint
from tierfit.schemas.batches import BatchChunk, BatchFit, BatchRequest, BatchResult
from tierfit.wording import listed, quoted

Categories = dict[str, list[str]]


def run_batch(
    table: pd.DataFrame, request: BatchRequest, progress: Callable[[int, int], None]
) -> BatchResult:
    """Run all of a batch's fits in this process. `progress` is told the fits done, of how many."""
    plan = plan_batch(table, request)
    check_batch(plan)
    chunks = []
    step = len(plan.specs)
    for start in range(0, plan.size, step):
        chunks.append(run_chunk(plan, start, start + step))
        progress(start + step, plan.size)
    return merge(plan, chunks)


def run_chunk(plan: Plan, start: int, stop: int) -> BatchChunk:
    """Run the fits numbered from `start` up to `stop`. A fit that fails holds its reason."""
    fits, categories = zip(*map(_attempt, plan.tasks(start, stop)), strict=True)
    return BatchChunk(start=start, fits=list(fits), categories=list(categories))


def _attempt(task: Task) -> tuple[BatchFit, Categories]:
    checkpoint()
    blank = BatchFit(subgroup=task.subgroup, outcome=task.outcome)
    try:
        with blaming("", task.rows):
            fit = fit_spec(task.table, task.spec)
            figures = {"result": fit.result, "left_out": left_out_of(fit)}
            return blank.model_copy(update=figures), _categories(fit)
    except InputError as error:
        reason = str(error)
    except (ArithmeticError, ValueError):  # numpy's and pydantic's are ValueErrors
        reason = "The arithmetic broke down: these rows hold too little information for the model."
    return blank.model_copy(update={"error": reason}), {}


def _categories(fit: AnyFit) -> Categories:
    """Return the categories of each variable whose first category is a reference."""
    first = fit.single_fits[0]  # imputations share their categories
    categories = predictor_categories(first.table, first.design)
    if fit.result.categories and not first.design.family.has_thresholds:
        categories[fit.result.outcome] = fit.result.categories
    return categories


def merge(plan: Plan, chunks: Sequence[BatchChunk]) -> BatchResult:
    """Return the batch's result, from all its chunks in any order."""
    ordered = sorted(chunks, key=lambda chunk: chunk.start)
    fits = [fit for chunk in ordered for fit in chunk.fits]
    categories = [fit_categories for chunk in ordered for fit_categories in chunk.categories]
    codings = plan.request.spec.coding.items()
    fits = _comparable(fits, categories, [name for name, how in codings if how != TREATMENT])
    count = len(plan.specs)
    # The chunks go by subgroup, and the result by outcome.
    fits = [fit for first in range(count) for fit in fits[first::count]]
    return BatchResult(
        formula=plan.request.spec.formula,
        by=plan.request.by,
        outcomes=list(plan.specs),
        fits=fits,
        n_without_subgroup=plan.n_without_subgroup,
        notes=[*plan.notes, *_left_out_notes(fits, count > 1), *_notes(fits, count > 1)],
    )


def _comparable(
    fits: Sequence[BatchFit], categories: Sequence[Categories], coded: Sequence[str]
) -> list[BatchFit]:
    """Refuse the fits whose coefficients would mean something else than the others'.

    The contrasts of the `coded` predictors depend on all their categories, not only on the first.
    """
    for name in coded:
        orders = [fit_categories.get(name) for fit_categories in categories]
        labels = list(dict.fromkeys(label for order in orders for label in order or ()))
        fits = [
            _refused_if(fit, _lacking_category(name, order or labels, labels))
            for fit, order in zip(fits, orders, strict=True)
        ]
    categories = [{n: order for n, order in c.items() if n not in coded} for c in categories]
    references = _references(categories)
    fits = [
        _refused_if(fit, _other_reference(fit_categories, references))
        for fit, fit_categories in zip(fits, categories, strict=True)
    ]
    events = _events(fits)  # Those just refused have no say in it.
    return [_refused_if(fit, _other_event(fit, events)) for fit in fits]


def _refused_if(fit: BatchFit, error: str | None) -> BatchFit:
    return BatchFit(subgroup=fit.subgroup, outcome=fit.outcome, error=error) if error else fit


def _references(categories: Sequence[Categories]) -> dict[str, str]:
    """Return each variable's commonest first category, preferring one that is always first."""
    later: set[tuple[str, str]] = set()
    firsts: Counter[tuple[str, str]] = Counter()
    for fit_categories in categories:
        for name, order in fit_categories.items():
            firsts[name, order[0]] += 1
            later.update((name, label) for label in order[1:])
    references: dict[str, str] = {}
    for name, label in sorted(firsts, key=lambda first: (first in later, -firsts[first])):
        references.setdefault(name, label)
    return references


def _lacking_category(name: str, order: list[str], labels: list[str]) -> str | None:
    lacking = [quoted(label) for label in labels if label not in order]
    if not lacking:
        return None
    return (
        f"No row used has {listed(lacking)} in {quoted(name)}, so under its coding the "
        "coefficients would not mean what the other fits' do."
    )


def _other_reference(categories: Categories, references: dict[str, str]) -> str | None:
    for name, order in categories.items():
        if order[0] != references[name]:
            return (
                f"No row used has {quoted(references[name])}, the reference category of "
                f"{quoted(name)}, so the coefficients would not mean what the other fits' do. "
                "In `levels`, put first a category that every subgroup has."
            )
    return None


def _events(fits: Sequence[BatchFit]) -> dict[str, str | None]:
    """Return, by outcome, the category that most fits take as the event."""
    counts = Counter((fit.outcome, fit.result.event) for fit in fits if fit.result)
    return dict(pair for pair, _ in reversed(counts.most_common()))


def _other_event(fit: BatchFit, events: dict[str, str | None]) -> str | None:
    """A column of three values can be binary in every subgroup, but not in the same way."""
    if fit.result is None:
        return None
    event = fit.result.event
    usual = events[fit.outcome]
    if event != usual:
        return (
            f"The event would be {quoted(str(event))} here but is {quoted(str(usual))} in other "
            f"subgroups. Recode {quoted(fit.outcome)} so that it has two values."
        )
    return None


def _name(fit: BatchFit, several_outcomes: bool) -> str:
    if fit.subgroup and several_outcomes:
        return f"{fit.subgroup} ({fit.outcome})"
    return fit.subgroup or fit.outcome


def _left_out_notes(fits: Sequence[BatchFit], several_outcomes: bool) -> Iterator[Note]:
    """Yield a note on the models that lost rows, and one on those that lost whole groups."""
    rows: list[str] = []
    groups: list[str] = []
    for fit in fits:
        if fit.left_out and fit.left_out.rows:
            name = _name(fit, several_outcomes)
            rows.append(f"{fit.left_out.rows:,} for {name}")
            lost = fit.left_out.groups.items()
            groups += [f"{count:,} of {quoted(group)} for {name}" for group, count in lost if count]
    if rows:
        message = f"Rows left out, as they lack a value or count for nothing: {listed(rows)}."
        yield Note(code="rows_left_out", message=message)
    if groups:
        message = f"Groups left out whole, as none of their rows could be used: {listed(groups)}."
        yield Note(code="groups_left_out", message=message)


def _notes(fits: Sequence[BatchFit], several_outcomes: bool) -> Iterator[Note]:
    """Yield each of the fits' notes once, naming the fits that have it."""
    having: dict[Note, list[str]] = {}
    fitted = [(fit, fit.result) for fit in fits if fit.result]
    for fit, result in fitted:
        for note in dict.fromkeys(result.notes):
            having.setdefault(note, []).append(_name(fit, several_outcomes))
    if failed := len(fits) - len(fitted):
        message = f"Not fitted: {failed:,} of {len(fits):,} models. Each one's row says why."
        yield Note(code="not_fitted", message=message)
    for note, names in having.items():
        where = "" if len(names) == len(fitted) else f"{listed(names)}: "
        yield Note(code=note.code, message=where + note.message)
