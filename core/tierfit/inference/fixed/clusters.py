"""The independent clusters of a sandwich, and what each contributes to it."""

from typing import NamedTuple

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.inference.fitted import Fitted
from tierfit.model.columns.source import locate, read_source
from tierfit.model.design import Design
from tierfit.model.design_columns import Columns
from tierfit.model.grouping import Grouping
from tierfit.model.partitions import Factor, constant_within, renumber
from tierfit.model.rows.frame import Frame
from tierfit.wording import quoted

# A cluster whose leverage is this close to 1 determines a combination by itself.
FULL_LEVERAGE = 1e-6


class Contributions(NamedTuple):
    """What some clusters add to a sandwich, in units where the working information is I.

    A cluster's corrected influence on the estimates is g′e, for its residuals e.

    influence  (n_clusters, p)     g′e
    variance    (n_clusters, p, p)  g′Vg
    cross      (n_clusters, p, p)  X′g
    """

    influence: Floats
    variance: Floats
    cross: Floats


def find_clusters(fitted: Fitted, name: str | None) -> Grouping:
    """Return the clusters: the named column or grouping, or else the top level.

    Clusters that do not hold whole groups are refused.
    """
    design = fitted.design
    if name is None and not design.groupings:
        raise InputError("A single-level model has no groups: name the column of the clusters.")
    if name is None and not design.nested:
        name = design.groupings[0].name
    named = [grouping for grouping in design.groupings if name in (None, grouping.name)]
    if named:
        name = named[0].name
        factor = _with_ungrouped_rows(design, named[0])
    else:
        assert name is not None
        factor = _read_clusters(fitted, name)
    for grouping in design.groupings:
        codes = grouping.group_of_each_row()
        real = grouping.grouped_rows() if grouping.has_fillers else slice(None)
        if codes is not factor.codes and not constant_within(
            factor.codes[real], codes[real], grouping.n_groups
        ):
            raise InputError(
                f"Groups of {quoted(grouping.name)} reach across the clusters of {quoted(name)}, "
                "so those are not independent. Name a column whose clusters hold whole groups."
            )
    if factor.size < 2:
        raise InputError(f"{quoted(name)} has only one cluster in the rows used.")
    return as_grouping(name, factor)


def as_grouping(name: str, factor: Factor) -> Grouping:
    """Return a factor as a grouping without random effects."""
    return Grouping(name, factor, factor.size, Columns([], []), [])


def _with_ungrouped_rows(design: Design, top: Grouping) -> Factor:
    """Return the top level's groups, extended to the rows that have none, such as controls.

    Such a row is in the highest other group that it has, or else in a cluster of its own.
    """
    if not top.has_fillers:
        return top.as_factor()
    keys = np.arange(design.n_obs)
    span = design.n_obs
    lower = [grouping for grouping in reversed(design.groupings) if grouping is not top]
    for grouping in [*lower, top]:
        real = grouping.grouped_rows()
        keys[real] = grouping.group_of_each_row()[real].astype(np.int64) + span
        span += grouping.n_groups
    codes, used = renumber(keys, span)
    return Factor(codes, used.size, list)


def _read_clusters(fitted: Fitted, name: str) -> Factor:
    rows = fitted.design.rows
    table = fitted.table
    source = read_source(table, locate(table, [name])[0], name, ())
    source = source if rows is None else source.take(rows)
    frame = Frame({name: source}, {}, rows)
    if source.missing is not None:
        raise InputError(
            f"The cluster {quoted(name)} is missing in {frame.row(source.missing.argmax())}, "
            "which the fit uses. Fill it in, or fit the model without such rows."
        )
    return frame.groups([name])
