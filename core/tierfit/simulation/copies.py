"""The rows of data sets that are made of copies of a design's top-level groups."""

from typing import NamedTuple

import numpy as np

from tierfit.arrays import Codes, Ints
from tierfit.model.design import Design
from tierfit.simulation.runs import shuffled_within


class Selection(NamedTuple):
    """Rows of a design, each with the number of the copy that it is in."""

    rows: Ints
    copies: Ints


class Members:
    """An index of each group's rows, built from each row's group code."""

    def __init__(self, codes: Codes | Ints) -> None:
        self._order = codes.argsort(kind="stable")
        self._sizes = np.bincount(codes)
        self._ends = self._sizes.cumsum()

    def select(self, chosen: Ints) -> Selection:
        """Return the rows of the chosen groups. A group that is chosen twice gives two copies."""
        sizes = self._sizes[chosen]
        shifts = self._ends[chosen] - sizes.cumsum()
        rows = self._order[np.arange(sizes.sum()) + shifts.repeat(sizes)]
        return Selection(rows, np.arange(chosen.size).repeat(sizes))


def resize_groups(
    design: Design, selection: Selection, size: int, random: np.random.Generator
) -> Selection:
    """Return a selection with `size` random rows of each lowest group.

    No row is taken again before all the others of its group have been taken.
    """
    codes = design.groupings[-1].resample(*selection).group_of_each_row()
    sizes = np.bincount(codes)
    order = codes.argsort(kind="stable")[shuffled_within(sizes, random)]
    starts = sizes.cumsum() - sizes
    positions = starts[:, None] + np.arange(size) % sizes[:, None]
    taken = order[positions.ravel()]
    return Selection(selection.rows[taken], selection.copies[taken])
