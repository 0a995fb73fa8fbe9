"""Sampling weights: from the user's columns to the weight of each row and group."""

from collections.abc import Mapping, Sequence

import numpy as np

from tierfit.arrays import Floats
from tierfit.model.design import Weights
from tierfit.model.formula import Formula
from tierfit.model.grouping import Grouping
from tierfit.model.partitions import Runs
from tierfit.model.rows.frame import Frame
from tierfit.model.rows.weight_columns import OBSERVATION, not_nested, weight_columns
from tierfit.model.spec import Spec
from tierfit.wording import quoted


def build_weights(
    spec: Spec, formula: Formula, groupings: Sequence[Grouping], nested: bool, frame: Frame
) -> Weights:
    """Return the weight of each row and group, each times those of the levels above it.

    `choose_rows` has checked the columns of weights, and left only positive ones in the frame.
    """
    if not nested:
        raise not_nested("these are crossed")
    columns = weight_columns(spec, formula)
    by_grouping = _group_weights(spec, columns, groupings, frame)
    if groupings:
        lowest = groupings[-1]
        runs = lowest.runs or Runs(lowest.group_of_each_row())
        above = by_grouping[lowest.name]
    else:  # All the rows are one group, of weight 1.
        runs = Runs(np.zeros(frame.weight_factors[0].size, np.uint32))
        above = np.ones(1)

    given = frame.numbers(columns[OBSERVATION]) if OBSERVATION in columns else None
    multipliers = above if given is None else _row_multipliers(spec, given, above, runs)
    if groupings:
        unit = float(by_grouping[groupings[0].name].mean())
    else:
        unit = 1.0 if given is None else float(multipliers[0] * given.mean())
    rows = runs.by_row(multipliers / unit)
    if given is not None:
        rows *= given
    groups = {name: weights / unit for name, weights in by_grouping.items()}
    return Weights(rows, groups, frame.weight_factors, unit)


def _group_weights(
    spec: Spec, columns: Mapping[str, str], groupings: Sequence[Grouping], frame: Frame
) -> dict[str, Floats]:
    """Return, by the grouping's name, each group's weight times those of the groups above it."""
    by_grouping: dict[str, Floats] = {}
    parent = None
    for grouping in groupings:
        if grouping.has_fillers:
            raise not_nested(f"some rows have no {quoted(grouping.name)}")
        examples = grouping.example_rows
        if parent is None:
            weights = np.ones(grouping.n_codes)
        else:
            weights = by_grouping[parent.name][parent.group_of_each_row()[examples]]
        if grouping.name in columns:
            given = frame.numbers(columns[grouping.name])[examples]
            weights = given if spec.weight_kind == "total" else given * weights
        elif list(columns) == [OBSERVATION]:
            frame.note(
                "no_group_weights",
                "No level of groups has weights, so all groups count as equally likely to have "
                f"been sampled. If '{columns[OBSERVATION]}' includes their chance, add the "
                "groups' weights and set weight_kind to 'total'.",
            )
        by_grouping[grouping.name] = weights
        parent = grouping
    return by_grouping


def _row_multipliers(spec: Spec, given: Floats, above: Floats, runs: Runs) -> Floats:
    """Return, for each lowest group j, what its rows' `given` weights wᵢ are multiplied by.

    That is the group's weight `above` times a scaling: nⱼ / Σwᵢ, so that the rows' weights add up
    to the group's size, or Σwᵢ / Σwᵢ², so that they add up to its effective size.
    """
    if spec.weight_scaling == "none":
        return np.ones(above.size) if spec.weight_kind == "total" else above
    # Scaling removes whatever a group's rows share, so total weights need no division.
    sums = runs.sums(given)
    if spec.weight_scaling == "size":
        return above * runs.sizes() / sums
    return above * sums / runs.sums(given * given)
