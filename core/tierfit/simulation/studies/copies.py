"""Data sets that are made of copies of a design's top-level groups."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tierfit.arrays import Codes, Floats, Ints
from tierfit.model.design import Columns, Design, Grouping
from tierfit.model.partitions import renumber
from tierfit.simulation.studies.rows import places_within, shuffled_within


class Selection(NamedTuple):
    """Rows of a design, each with the number of the copy that it is in."""

    rows: Ints
    copies: Ints


def select_groups(design: Design, chosen: Ints) -> Selection:
    codes = design.groupings[0].codes
    sizes = np.bincount(codes)
    starts, taken = (sizes.cumsum() - sizes)[chosen], sizes[chosen]
    rows = codes.argsort(kind="stable")[starts.repeat(taken) + places_within(taken)]
    return Selection(rows, np.arange(chosen.size).repeat(taken))


def resize_groups(
    design: Design, selection: Selection, size: int, random: np.random.Generator
) -> Selection:
    """`size` rows of each lowest group. None comes again before all the others have come."""
    lowest = design.groupings[-1]
    codes = _codes(lowest, selection)[0]
    sizes = np.bincount(codes)
    order = codes.argsort(kind="stable")[shuffled_within(sizes, random)]
    taken = order[((sizes.cumsum() - sizes)[:, None] + np.arange(size) % sizes[:, None]).ravel()]
    return Selection(selection.rows[taken], selection.copies[taken])


def copy_of(design: Design, selection: Selection) -> Design:
    """Coded as before, so that coefficients keep their meaning. A group drawn twice is two."""

    def rows_of(values: Floats | None) -> Floats | None:
        return None if values is None else values[selection.rows]

    def columns_of(old: Columns) -> Columns:
        parts = [{key: part[key][selection.rows] for key in part} for part in old.parts]
        return Columns(old.names, list(map(rows_of, old.values)), parts)

    def grouping_of(old: Grouping) -> Grouping:
        codes, used = _codes(old, selection)
        return replace(
            old,
            codes=codes,
            n_codes=used.size,
            n_groups=used.size,
            labels=lambda: [str(number) for number in range(1, used.size + 1)],
            columns=columns_of(old.columns),
        )

    outcome = design.outcome
    return replace(
        design,
        outcome=replace(
            outcome, values=outcome.values[selection.rows], trials=rows_of(outcome.trials)
        ),
        fixed=columns_of(design.fixed),
        offset=rows_of(design.offset),
        groupings=list(map(grouping_of, design.groupings)),
        rows=None,
    )


def _codes(grouping: Grouping, selection: Selection) -> tuple[Codes, Ints]:
    keys = selection.copies * grouping.n_codes + grouping.codes[selection.rows]
    return renumber(keys, (int(selection.copies.max()) + 1) * grouping.n_codes)
