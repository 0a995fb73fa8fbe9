"""Random terms as groupings, and how the groupings lie within or across one another."""

from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np

from tierfit.errors import InputError
from tierfit.model.design_columns import Columns
from tierfit.model.formula import RandomPart
from tierfit.model.formula.syntax import quote
from tierfit.model.grouping import Grouping
from tierfit.model.partitions import Factor, combine, constant_within
from tierfit.model.rows.frame import Frame


def build_grouping(
    part: RandomPart, columns: Columns, blocks: Sequence[int], frame: Frame
) -> Grouping:
    """Return a factor's groups with its random columns. Rows without a group share a code."""
    blank = frame.gaps(part.columns)
    if blank is None:
        membership = groups = frame.groups(part.columns)
    elif blank.all():
        raise InputError(f"No row has a group in '{part.name}'.")
    else:
        groups = frame.only(part.columns, ~blank).groups(part.columns)
        codes = np.full(blank.size, groups.size, np.uint32)
        codes[~blank] = groups.codes
        membership = Factor(codes, groups.size + 1, groups.labels)
    if groups.size == 1:
        raise InputError(
            f"'{part.name}' has only one group in the rows used, so no variance between groups "
            "can be estimated. Leave out its random term."
        )
    return Grouping(part.name, membership, groups.size, columns, blocks)


def arrange(
    groupings: list[Grouping], parts: Sequence[RandomPart], frame: Frame
) -> tuple[list[Grouping], bool]:
    """Return the groupings from the fewest groups to the most, and whether they are nested."""
    if len(groupings) < 2:
        return groupings, True
    for index, grouping in enumerate(groupings):
        if grouping.has_fillers:
            groupings[index] = _split_filler(grouping, groupings)
    written = {grouping.name: part for grouping, part in zip(groupings, parts, strict=True)}
    if len(written) < len(parts):
        raise InputError("Two different grouping factors have the same name. Rename a column.")
    for one, other in combinations(groupings, 2):
        _check_distinct(one, other)
    ordered = sorted(groupings, key=lambda grouping: grouping.n_codes)
    nested = all(
        (inner.n_codes == inner.n_groups and _extends(written[inner.name], written[outer.name]))
        or inner.lies_within(outer)
        for outer, inner in pairwise(ordered)
    )
    if not nested:
        for one, other in combinations(groupings, 2):
            if len(written[one.name].columns) == len(written[other.name].columns) == 1:
                _note_reused_labels(one, other, frame)
    return ordered, nested


def _extends(inner: RandomPart, outer: RandomPart) -> bool:
    return set(outer.columns) <= set(inner.columns)


def _split_filler(grouping: Grouping, groupings: list[Grouping]) -> Grouping:
    """One filler in each group of the level above, so that blank rows do not undo the nesting."""
    real, codes = grouping.grouped_rows(), grouping.group_of_each_row()
    for above in sorted(groupings, key=lambda other: -other.n_codes):
        above_codes = above.group_of_each_row()
        if above is not grouping and constant_within(
            above_codes[real], codes[real], grouping.n_groups
        ):
            return grouping.with_fillers_by(above)
    return grouping


def _check_distinct(one: Grouping, other: Grouping) -> None:
    shared = set(one.columns.names) & set(other.columns.names)
    if shared and one.n_codes == other.n_codes and one.lies_within(other):
        raise InputError(
            f"'{one.name}' and '{other.name}' divide the rows into the same {one.n_groups:,} "
            "groups, so their variances cannot be told apart. Keep one of them."
        )


def _note_reused_labels(outer: Grouping, inner: Grouping, frame: Frame) -> None:
    """Classes numbered anew in each school fill much of the cross table, several rows a cell."""
    n_rows, table_size = outer.n_rows, outer.n_codes * inner.n_codes
    if table_size > 10 * n_rows:
        return
    cells = combine(outer.as_factor(), inner.as_factor()).size
    if (
        cells == max(outer.n_codes, inner.n_codes)
        or 5 * cells < table_size
        or 3 * cells > 2 * n_rows
    ):
        return
    if inner.n_codes > 2 * outer.n_codes:
        outer, inner = inner, outer
    above, below = quote(outer.name), quote(inner.name)
    frame.note(
        "crossed_or_nested",
        f"'{outer.name}' and '{inner.name}' are fitted as crossed: a label of '{inner.name}' is "
        f"the same group in every '{outer.name}'. If its labels are only reused, write "
        f"(1 | {above}/{below}), or (1 | {below}/{above}) if they nest the other way.",
    )
