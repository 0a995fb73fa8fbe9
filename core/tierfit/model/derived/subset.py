"""Some of a design's rows, coded as before, so that coefficients keep their meaning."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tierfit.arrays import Bools, Floats, Ints
from tierfit.model.design import Columns, Design, Weights
from tierfit.model.grouping import Grouping
from tierfit.model.partitions import one_row_each, renumber


def keep_rows(design: Design, kept: Bools) -> Design:
    """The caller sees to it that the outcome keeps all its categories."""
    rows = kept.nonzero()[0]
    groupings = [_take_grouping(grouping, rows) for grouping in design.groupings]
    return _of_rows(design, rows, groupings, rows if design.rows is None else design.rows[rows])


def copy_rows(design: Design, rows: Ints, copies: Ints) -> Design:
    """Each row comes with the number of the copy that it is in. A group in two copies is two."""
    return _of_rows(design, rows, [copy_groups(g, rows, copies) for g in design.groupings], None)


def copy_groups(grouping: Grouping, rows: Ints, copies: Ints) -> Grouping:
    span, own = (int(copies.max(initial=0)) + 1) * grouping.n_codes, grouping.codes[rows]
    # Rows without a group keep the last codes.
    keys = copies * grouping.n_codes + own + span * (own >= grouping.n_groups)
    codes, used = renumber(keys, 2 * span)
    n_groups = int(used.searchsorted(span))
    return replace(
        grouping,
        codes=codes,
        n_codes=used.size,
        n_groups=n_groups,
        labels=lambda: [str(code + 1) for code in range(n_groups)],
        columns=_take_columns(grouping.columns, rows),
    )


def _of_rows(design: Design, rows: Ints, groupings: list[Grouping], origin: Ints | None) -> Design:
    outcome = design.outcome
    return replace(
        design,
        outcome=replace(outcome, values=outcome.values[rows], trials=_take(outcome.trials, rows)),
        fixed=_take_columns(design.fixed, rows),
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
            new.name: weights.groups[old.name][
                old.codes[rows[one_row_each(new.codes, new.n_codes)]]
            ]
            for old, new in zip(design.groupings, groupings, strict=True)
        }
        weights = Weights(weights.rows[rows], groups, [weights.population[rows]], weights.unit)
    return {
        "weights": weights,
        "variance": design.variance and _take_columns(design.variance, rows),
        "times": _take(design.times, rows),
    }


def _take(values: Floats | None, rows: Ints) -> Floats | None:
    return None if values is None else values[rows]


def _take_columns(columns: Columns, rows: Ints) -> Columns:
    parts = [{key: values[rows] for key, values in part.items()} for part in columns.parts]
    return Columns(columns.names, [_take(values, rows) for values in columns.values], parts)


def _take_grouping(grouping: Grouping, rows: Ints) -> Grouping:
    codes, used = renumber(grouping.codes[rows], grouping.n_codes)
    real = used[used < grouping.n_groups]
    return replace(
        grouping,
        codes=codes,
        n_codes=used.size,
        n_groups=real.size,
        labels=lambda: np.array(grouping.labels(), object)[real].tolist(),
        columns=_take_columns(grouping.columns, rows),
    )
