"""Sampling weights: from the user's columns to the weight of each row and group."""

from collections.abc import Sequence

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
    """After `population_factors`, on rows whose weights are all positive."""
    if not nested:
        raise not_nested("these are crossed")
    columns, n_rows = weight_columns(spec, formula), frame.weight_factors[0].size
    groups: dict[str, Floats] = {}
    above = np.ones(1)
    codes, unit = np.zeros(0, np.uint32), 1.0
    for grouping in groupings:
        if grouping.has_fillers:
            raise not_nested(f"some rows have no {quoted(grouping.name)}")
        runs = grouping.runs or Runs(grouping.group_of_each_row())
        examples = runs.one_row_each(grouping.n_codes)
        above = above[codes[examples]] if groups else np.ones(grouping.n_codes)
        if grouping.name in columns:
            own = frame.numbers(columns[grouping.name])[examples]
            above = own if spec.weight_kind == "total" else own * above
        elif OBSERVATION in columns and len(columns) == 1:
            frame.note(
                "no_group_weights",
                "No level of groups has weights, so all groups count as equally likely to have "
                f"been sampled. If '{columns[OBSERVATION]}' includes their chance, add the "
                "groups' weights and set weight_kind to 'total'.",
            )
        unit = unit if groups else float(above.mean())
        groups[grouping.name], codes = above / unit, grouping.group_of_each_row()

    if not groupings:
        runs = Runs(np.zeros(n_rows, np.uint32))
    if OBSERVATION not in columns:
        return Weights(runs.by_row(above / unit), groups, frame.weight_factors, unit)
    own = frame.numbers(columns[OBSERVATION])
    if spec.weight_scaling == "none":
        factors = np.ones(above.size) if spec.weight_kind == "total" else above
    else:
        # Scaling removes whatever a group's rows share, so total weights need no division.
        sums = runs.sums(own)
        if spec.weight_scaling == "size":
            factors = above * runs.sizes() / sums
        else:
            factors = above * sums / runs.sums(own * own)
    unit = unit if groupings else float(factors[0] * own.mean())
    rows = runs.by_row(factors / unit)
    rows *= own
    return Weights(rows, groups, frame.weight_factors, unit)
