"""Some of a design's rows, coded as before, so that coefficients keep their meaning."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from tierfit.arrays import Bools, Floats, Ints
from tierfit.model.design import Design, Weights
from tierfit.model.grouping import Grouping


def keep_rows(design: Design, kept: Bools) -> Design:
    """The caller sees to it that the outcome keeps all its categories."""
    rows = kept.nonzero()[0]
    groupings = [grouping.take(rows) for grouping in design.groupings]
    return _of_rows(design, rows, groupings, rows if design.rows is None else design.rows[rows])


def copy_rows(design: Design, rows: Ints, copies: Ints) -> Design:
    """Each row comes with the number of the copy that it is in. A group in two copies is two."""
    return _of_rows(design, rows, [g.resample(rows, copies) for g in design.groupings], None)


def _of_rows(design: Design, rows: Ints, groupings: list[Grouping], origin: Ints | None) -> Design:
    outcome = design.outcome
    return replace(
        design,
        outcome=replace(outcome, values=outcome.values[rows], trials=_take(outcome.trials, rows)),
        fixed=design.fixed.take(rows),
        offset=_take(design.offset, rows),
        groupings=groupings,
        rows=origin,
        **_carried_over(design, rows, groupings),
    )


def _carried_over(design: Design, rows: Ints, groupings: Sequence[Grouping]) -> dict[str, Any]:
    """The weights and the residuals' columns for a design made of these rows, in these groups."""
    weights = design.weights
    if weights:
        groups = {
            new.name: weights.groups[old.name][old.group_of_each_row()[rows[new.example_rows]]]
            for old, new in zip(design.groupings, groupings, strict=True)
        }
        weights = Weights(weights.rows[rows], groups, [weights.population[rows]], weights.unit)
    return {
        "weights": weights,
        "variance": design.variance and design.variance.take(rows),
        "times": _take(design.times, rows),
    }


def _take(values: Floats | None, rows: Ints) -> Floats | None:
    return None if values is None else values[rows]
