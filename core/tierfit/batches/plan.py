"""Which fits a batch has. The web process asks too, so no Numba here."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from tierfit.arrays import Ints
from tierfit.errors import InputError
from tierfit.model.columns.doubts import refuse_doubtful_columns
from tierfit.model.columns.inputs import columns_read
from tierfit.model.columns.labels import some_of
from tierfit.model.columns.source import locate
from tierfit.model.design import Design
from tierfit.model.formula import read_formula
from tierfit.model.formula.syntax import parse, quote
from tierfit.model.rows.parts import blaming, column_named, part_of, rows_by_value
from tierfit.model.spec import Spec
from tierfit.model.validation import workable_designs
from tierfit.result import Note
from tierfit.schemas.batches import MAX_COEFFICIENTS, MAX_FITS, BatchRequest
from tierfit.wording import describe_look_alikes, quoted


class Task(NamedTuple):
    """One fit. `rows` are the positions of its table's rows in the whole one."""

    subgroup: str | None
    outcome: str
    table: pd.DataFrame
    rows: Ints | None
    spec: Spec


@dataclass(frozen=True)
class Plan:
    """The fits of a batch: every outcome's specification in every subgroup.

    `specs` go by outcome. `subgroups` holds each label with its rows' positions; without `by` it is
    [(None, None)].
    """

    request: BatchRequest
    table: pd.DataFrame
    specs: dict[str, Spec]
    subgroups: list[tuple[str | None, Ints | None]]
    notes: list[Note]
    n_without_subgroup: int | None = None

    @property
    def size(self) -> int:
        """The number of fits."""
        return len(self.specs) * len(self.subgroups)

    def tasks(self, start: int, stop: int) -> Iterator[Task]:
        """Yield the fits numbered from `start` up to `stop`.

        They are numbered subgroup by subgroup, so that each one's rows are copied only once.
        """
        specs = list(self.specs.items())
        part = None
        for index in range(start, stop):
            subgroup_index, outcome_index = divmod(index, len(specs))
            label, rows = self.subgroups[subgroup_index]
            outcome, spec = specs[outcome_index]
            if part is None or outcome_index == 0:
                part = part_of(self.table, rows)
            yield Task(label, outcome, part, rows, spec)


def plan_batch(table: pd.DataFrame, request: BatchRequest) -> Plan:
    """Return the batch's plan. Faults that all subgroups share, such as a typo, are refused."""
    specs = outcome_specs(request)
    by = request.by
    spec = request.spec
    used = set().union(*map(columns_read, specs.values()))
    if unused := spec.plausible_values.keys() - used:
        raise InputError(f"No model uses the plausible values {some_of(sorted(unused))}.")
    used |= {name for columns in spec.plausible_values.values() for name in columns}
    if spec.imputation is not None:
        used.add(spec.imputation)
    # An assessment's file has a thousand columns, which no subgroup should copy.
    needed = used.union(spec.not_missing, *(outcome_spec.levels for outcome_spec in specs.values()))
    needed -= spec.plausible_values.keys()
    needed.update(*spec.plausible_values.values())
    narrow = part_of(table, columns=locate(table, sorted(needed)))
    if by is None:
        return Plan(request, narrow, specs, [(None, None)], [])
    if by in used:
        raise InputError(
            f"{quoted(by)} has one value in each subgroup, so the model cannot use it as well."
        )
    source = column_named(table, by, spec.levels.get(by))
    notes = []
    subgroups = rows_by_value(source, spec.levels.get(by), MAX_FITS)
    if len(subgroups) * len(specs) > MAX_FITS:
        raise InputError(
            f"{len(subgroups):,} subgroups with {len(specs):,} outcomes come to more than the "
            f"limit of {MAX_FITS:,} fits."
        )
    n_missing = 0 if source.missing is None else int(source.missing.sum())
    if n_missing:
        message = f"Rows left out because {quoted(by)} is missing: {n_missing:,}."
        notes.append(Note(code="no_subgroup", message=message))
    if alike := source.column.look_alikes:
        notes.append(Note(code="similar_labels", message=describe_look_alikes(by, alike)))
    return Plan(request, narrow, specs, list(subgroups.items()), notes, n_missing)


def check_batch(plan: Plan) -> Design:
    """Return the first design that can be fitted. Refuse a batch that has none or is too large."""
    for spec in plan.specs.values():
        refuse_doubtful_columns(plan.table, spec)
    refusals = []
    for task in plan.tasks(0, plan.size):
        where = "" if task.subgroup is None else f" in {quoted(task.subgroup)}"
        try:
            with blaming(f"For {quoted(task.outcome)}{where}: ", task.rows):
                design = workable_designs(task.table, task.spec)[0]
        except InputError as error:
            refusals.append(str(error))
            continue
        if plan.size * len(design.fixed.names) > MAX_COEFFICIENTS:
            raise InputError(
                f"{plan.size:,} fits with {len(design.fixed.names):,} coefficients each come to "
                f"more than the limit of {MAX_COEFFICIENTS:,} coefficients."
            )
        return design
    raise InputError(f"None of the models can be fitted. {refusals[0]}")


def outcome_specs(request: BatchRequest) -> dict[str, Spec]:
    """Return the model's specification for each outcome, by the outcome's name."""
    spec = request.spec
    if not request.outcomes:
        return {read_formula(spec.formula).outcome.label: spec}
    left = parse(spec.formula)[0]
    if left.kind != "name":
        raise InputError(
            f"With `outcomes`, the formula's left side must be a plain name, not {left.text}."
        )
    right = _right_side(spec.formula)
    specs = {}
    for outcome in request.outcomes:
        outcome_spec = spec.model_copy(update={"formula": f"{quote(outcome)} ~{right}"})
        with blaming(f"For the outcome {quoted(outcome)}: "):
            used = columns_read(outcome_spec)
        levels = dict(spec.levels)
        # The levels of a name that only stands for the outcomes are those of each.
        if left.label in levels and left.label not in {*request.outcomes, *used}:
            levels.setdefault(outcome, levels.pop(left.label))
        plausible = {
            name: columns for name, columns in spec.plausible_values.items() if name in used
        }
        others = spec.plausible_values.keys() - plausible.keys()
        levels = {name: order for name, order in levels.items() if name not in others}
        not_missing = {
            name: values for name, values in spec.not_missing.items() if name not in others
        }
        changes = {"levels": levels, "not_missing": not_missing, "plausible_values": plausible}
        specs[outcome] = outcome_spec.model_copy(update=changes)
    return specs


def _right_side(formula: str) -> str:
    """Return what follows the first `~` outside backticks."""
    at = formula.index("~")
    while formula.count("`", 0, at) % 2:
        at = formula.index("~", at + 1)
    return formula[at + 1 :]
