"""Some of a design's rows, coded as before, so that coefficients keep their meaning."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from tierfit.arrays import Bools, Floats, Ints
from tierfit.model.design import Design, Weights
from tierfit.model.grouping import Grouping
from tierfit.model.residuals.series import Series
from tierfit.model.residuals.structure import ResidualStructure

# Gives a grouping for the chosen rows.
Regroup = Callable[[Grouping], Grouping]


def keep_rows(design: Design, kept: Bools) -> Design:
    """The caller sees to it that the outcome keeps all its categories."""
    rows = kept.nonzero()[0]
    origin = rows if design.rows is None else design.rows[rows]
    return _of_rows(design, rows, lambda grouping: grouping.take(rows), origin)


def copy_rows(design: Design, rows: Ints, copies: Ints) -> Design:
    """Each row comes with the number of the copy that it is in. A group in two copies is two."""
    return _of_rows(design, rows, lambda grouping: grouping.resample(rows, copies), None)


def _of_rows(design: Design, rows: Ints, regroup: Regroup, origin: Ints | None) -> Design:
    outcome = design.outcome
    groupings = [regroup(grouping) for grouping in design.groupings]
    return replace(
        design,
        outcome=replace(outcome, values=outcome.values[rows], trials=_take(outcome.trials, rows)),
        fixed=design.fixed.take(rows),
        offset=_take(design.offset, rows),
        groupings=groupings,
        rows=origin,
        weights=design.weights and _take_weights(design, design.weights, rows, groupings),
        parts=[
            part._replace(columns=part.columns.take(rows), offset=_take(part.offset, rows))
            for part in design.parts
        ],
        residuals=[_take_structure(structure, rows, regroup) for structure in design.residuals],
    )


def _take_weights(
    design: Design, weights: Weights, rows: Ints, groupings: Sequence[Grouping]
) -> Weights:
    groups = {
        new.name: weights.groups[old.name][old.group_of_each_row()[rows[new.example_rows]]]
        for old, new in zip(design.groupings, groupings, strict=True)
    }
    return Weights(weights.rows[rows], groups, [weights.population[rows]], weights.unit)


def _take_structure(
    structure: ResidualStructure, rows: Ints, regroup: Regroup
) -> ResidualStructure:
    columns, series = structure.columns, structure.series
    return replace(
        structure,
        columns=columns and columns.take(rows),
        series=series and Series(regroup(series.grouping), series.times[rows]),
    )


def _take(values: Floats | None, rows: Ints) -> Floats | None:
    return None if values is None else values[rows]
