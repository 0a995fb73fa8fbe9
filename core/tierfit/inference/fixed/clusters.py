"""The independent clusters of a sandwich, and what each contributes to it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.model.columns.source import locate, read_source
from tierfit.model.design import Design
from tierfit.model.design_columns import Columns
from tierfit.model.grouping import Grouping
from tierfit.model.partitions import Factor, constant_within, renumber
from tierfit.model.rows.frame import Frame
from tierfit.wording import quoted

# A cluster whose leverage is this close to 1 determines a combination by itself.
FULL_LEVERAGE = 1e-6
# A batch of `Contributions` holds about so many values of each kind.
VALUES_IN_A_BATCH = 2**16


class Contributions(NamedTuple):
    """What some clusters add to a sandwich, in units where the working covariance is I.

    A cluster's corrected influence on the estimates is g′e, for its residuals e.

    influence  (n_clusters, p)     g′e
    variance   (n_clusters, p, p)  g′Vg
    cross      (n_clusters, p, p)  X′g. Under sampling weights it has 2p rows: see `cr2_scores`
    seen       (p, p)              the clusters' part of the working covariance, less what one of
                                   them determines by itself
    """

    influence: Floats
    variance: Floats
    cross: Floats
    seen: Floats


def find_clusters(table: pd.DataFrame, design: Design, name: str | None) -> Grouping:
    """Return the clusters of a request: the named column or grouping, or else the top level."""
    if name is None and not design.groupings:
        raise InputError("A single-level model has no groups: name the column of the clusters.")
    if name is None or name in [top.name for top in design.groupings[:1]]:
        return top_clusters(design)
    if design.weights:
        raise InputError(
            "With sampling weights, the clusters are the top-level groups. Leave out the cluster, "
            f"or give the model a random intercept for {quoted(name)}."
        )
    for grouping in design.groupings:
        if grouping.name == name:
            return _checked(design, name, _with_ungrouped_rows(design, grouping))
    return _checked(design, name, _read_clusters(table, design, name))


def top_clusters(design: Design) -> Grouping:
    """Return the top-level groups as clusters. In a single-level model each row is one."""
    if not design.groupings:
        rows = np.arange(design.n_obs, dtype=np.uint32)
        return as_grouping("row", Factor(rows, design.n_obs, list))
    top = design.groupings[0]
    return _checked(design, top.name, _with_ungrouped_rows(design, top))


def _checked(design: Design, name: str, factor: Factor) -> Grouping:
    """Return the factor as clusters, or refuse it if they do not hold whole groups."""
    for grouping in design.groupings:
        codes = grouping.group_of_each_row()
        real = grouping.grouped_rows() if grouping.has_fillers else slice(None)
        if codes is not factor.codes and not constant_within(
            factor.codes[real], codes[real], grouping.n_groups
        ):
            raise InputError(
                f"Groups of {quoted(grouping.name)} reach across the clusters of {quoted(name)}, "
                "so those are not independent. Name a column whose clusters hold whole groups, "
                "as the option `cluster` of an analysis."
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


def _read_clusters(table: pd.DataFrame, design: Design, name: str) -> Factor:
    rows = design.rows
    source = read_source(table, locate(table, [name])[0], name, ())
    source = source if rows is None else source.take(rows)
    frame = Frame({name: source}, {}, rows)
    if source.missing is not None:
        raise InputError(
            f"The cluster {quoted(name)} is missing in {frame.row(source.missing.argmax())}, "
            "which the fit uses. Fill it in, or fit the model without such rows."
        )
    return frame.groups([name])
