"""Tries a draft on the data: what stops it, what to ask, and what deserves a warning."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd

from tierfit.batches.plan import Plan
from tierfit.errors import ColumnError, InputError
from tierfit.families import FAMILIES
from tierfit.model.columns.inputs import read_sources
from tierfit.model.design import Design
from tierfit.model.formula import Formula, read_formula
from tierfit.model.partitions import Factor, constant_within
from tierfit.model.rows.frame import frame_of
from tierfit.model.rows.parts import column_named
from tierfit.model.spec import Spec
from tierfit.model.terms.functions import evaluate
from tierfit.report.equations import Level, model_equations
from tierfit.tables.profile import ColumnProfile
from tierfit_backend.builder.checking import blame, check_draft
from tierfit_backend.builder.data import Data, is_numeric
from tierfit_backend.builder.edits import Edit
from tierfit_backend.builder.form import Draft
from tierfit_backend.builder.sketch import Group, Sketch, Term, whole

# Up to here, trying a model on every row is too quick to notice.
_FEW_ROWS = 50_000
_UNTOLD = "Answer this before fitting: the data cannot tell."


@dataclass(frozen=True)
class Advice:
    """A warning beside the `field` that it is about, with the edit that settles it."""

    field: str
    message: str
    remedy: str
    edit: Edit


@dataclass(frozen=True)
class Nesting:
    """The labels of `inner` occur in several groups of `outer`."""

    outer: Group
    inner: str
    nested: bool


@dataclass
class Review:
    """
    plan         of a batch, whose `design` is its first that works
    problems     what stops the fit, by the field beside which it is shown
    to_edit      by the same fields, the column whose editor can settle the problem
    varying      for each group, the variables that vary within it
    provisional  only a few groups were looked at, and what needs the design is still to come
    """

    formula: Formula | None = None
    design: Design | None = None
    plan: Plan | None = None
    problems: dict[str, str] = field(default_factory=dict)
    to_edit: dict[str, str] = field(default_factory=dict)
    varying: dict[Group, set[str]] = field(default_factory=dict)
    nestings: list[Nesting] = field(default_factory=list)
    advice: list[Advice] = field(default_factory=list)
    provisional: bool = False

    @property
    def equations(self) -> list[Level]:
        return model_equations(self.design) if self.design else []


def review_draft(draft: Draft, data: Data, *, quick: bool = False, final: bool = False) -> Review:
    """Until the draft is `final`, an empty formula is a new page and no problem."""
    review = Review()
    if not (final or draft.formula.strip()):
        return review
    try:
        review.formula = formula = read_formula(draft.formula)
    except InputError as error:
        review.problems["formula"] = str(error)
        return review
    outcome = data.columns.get(formula.outcome.label)
    if outcome and outcome.levels and needs_order(draft, outcome):
        review.problems["order"] = (
            f"Put the categories of '{outcome.name}' in order, or confirm this one."
        )
        draft = draft.model_copy(update={"levels": draft.levels | {outcome.name: outcome.levels}})
    if draft.weight_kind is None and draft.weights_have_a_kind(formula):
        review.problems["weight-kind"] = _UNTOLD
    if draft.merged:
        review.problems["merged"] = _UNTOLD
    data = data.with_first_values(draft.names_used())
    review.provisional = quick and len(data.table) > _FEW_ROWS
    with suppress(InputError):  # the check of every row reports it
        groups = ((*draft.apart, *part.columns) for part in formula.random)
        table = data.some_groups(groups) if review.provisional else data.table
        review.varying = _varying(formula, draft, table)
        review.advice = list(_advice(Sketch.of(draft.formula), review.varying))
    if review.provisional:
        return review
    try:
        design, review.plan = check_draft(draft, data.table)
    except InputError as error:
        at_fault, refusal = blame(draft, data.table, error)
        review.problems |= _lacking_trials(draft, data, str(refusal)) or {at_fault: str(refusal)}
        if isinstance(refusal, ColumnError):
            review.to_edit[at_fault] = refusal.column
        return review
    review.design = design
    review.nestings = list(_nestings(formula, design, data))
    if review.nestings and draft.undecided:
        review.problems["nesting"] = _UNTOLD
    return review


def _lacking_trials(draft: Draft, data: Data, refusal: str) -> dict[str, str]:
    """The refusal of a binomial outcome with many values, in terms of the control for it."""
    for column in data.columns.values() if FAMILIES[draft.family].takes_trials else ():
        if is_numeric(column) and refusal.startswith(f"The outcome '{column.name}' has "):
            return {
                "trials": f"'{column.name}' has more than two values. If it counts successes, "
                "choose the column with the number of trials; if not, another kind of outcome."
            }
    return {}


def has_no_order(column: ColumnProfile) -> bool:
    return not (column.ordered or is_numeric(column))


def needs_order(draft: Draft, outcome: ColumnProfile) -> bool:
    is_ordered = FAMILIES[draft.family].has_thresholds
    return is_ordered and has_no_order(outcome) and outcome.name not in draft.levels


def _varying(formula: Formula, draft: Draft, table: pd.DataFrame) -> dict[Group, set[str]]:
    """Apart from the design, so that the slopes stay on offer while something else is wrong."""
    levels = {name: order for name, order in draft.levels.items() if name in formula.columns}
    sources = read_sources(table, formula, Spec(formula=draft.formula, levels=levels))
    sources |= {name: column_named(table, name) for name in draft.apart}
    gaps = [source.missing for source in sources.values() if source.missing is not None]
    rows = (~np.logical_or.reduce(gaps)).nonzero()[0] if gaps else None
    if rows is not None and not rows.size:
        return {}
    frame = frame_of(sources, levels, rows)
    # A group's label means another group in each subgroup, and other values in each imputation.
    groups = {part.columns: frame.groups((*draft.apart, *part.columns)) for part in formula.random}
    varying: dict[Group, set[str]] = {columns: set() for columns in groups}
    for node in formula.predictors if groups else ():
        with suppress(InputError):  # building the design reports it
            # A curve varies where its predictor does, and is slow to compute.
            value = evaluate(whole(node).operands[0] if node.kind == "pick" else node, frame)
            values = value.codes if isinstance(value, Factor) else value
            for columns, factor in groups.items():
                if not constant_within(values, factor.codes, factor.size):
                    varying[columns] |= {node.text, whole(node).text}
    return varying


def _nestings(formula: Formula, design: Design, data: Data) -> Iterator[Nesting]:
    sizes = {grouping.name: grouping.n_groups for grouping in design.groupings}
    for part in formula.random:
        inner = part.columns[-1]
        if len(part.columns) > 1 and data.column(inner).n_distinct < sizes[part.name]:
            yield Nesting(part.columns[:-1], inner, nested=True)
    doubts = [note.message for note in design.notes if note.code == "crossed_or_nested"]
    for pair in combinations(sizes, 2):
        for outer, inner in (pair, pair[::-1]):
            if any(doubt.startswith(f"'{outer}' and '{inner}' ") for doubt in doubts):
                yield Nesting((outer,), inner, nested=False)


def _has_effect(sketch: Sketch, term: Term) -> bool:
    """A curve holds its predictor's straight line."""
    curves = (f"poly({term[0]}, ", f"ns({term[0]}, ")
    return sketch.fixed.has(term) or any(
        len(term) == len(known) == 1 and known[0].startswith(curves) for known in sketch.fixed.terms
    )


def _advice(sketch: Sketch, varying: dict[Group, set[str]]) -> Iterator[Advice]:
    def add_fixed(where: str, message: str, term: Term) -> Advice:
        return Advice(where, message, f"Add {' × '.join(term)}", Edit(op="term", term=term))

    for term in dict.fromkeys(term for bar in sketch.bars for term in bar.side.terms):
        if not _has_effect(sketch, term):
            message = (
                f"{' × '.join(term)} has a random slope but no main effect, "
                "so its average slope is forced to be zero."
            )
            yield add_fixed("slopes", message, term)
    interactions = [term for term in sketch.fixed.terms if len(term) > 1]
    for variable in dict.fromkeys(variable for term in interactions for variable in term):
        if not _has_effect(sketch, (variable,)):
            message = f"{variable} is in an interaction but has no main effect."
            yield add_fixed("interactions", message, (variable,))
    for columns, within in varying.items():
        lower_parts = {
            lower: term
            for term in interactions
            if (lower := tuple(filter(within.__contains__, term))) and lower != term
        }
        for lower, term in lower_parts.items():
            if not any(bar.side.has(lower) for bar in sketch.bars_of(columns)):
                slope, group = " × ".join(lower), ":".join(columns)
                yield Advice(
                    "interactions",
                    f"{' × '.join(term)} is a cross-level interaction. Without a random slope "
                    f"of {slope} over {group}, its standard error is likely to be too small.",
                    f"Let {slope} vary over {group}",
                    Edit(op="slope", columns=columns, term=lower),
                )
