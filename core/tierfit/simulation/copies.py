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
    """Which rows each of some groups has, from each row's code."""

    def __init__(self, codes: Codes | Ints) -> None:
        self._order, self._sizes = codes.argsort(kind="stable"), np.bincount(codes)
        self._ends = self._sizes.cumsum()

    def select(self, chosen: Ints) -> Selection:
        """A copy of each chosen group. One that is chosen twice is two."""
        sizes = self._sizes[chosen]
        shifts = self._ends[chosen] - sizes.cumsum()
        rows = self._order[np.arange(sizes.sum()) + shifts.repeat(sizes)]
        return Selection(rows, np.arange(chosen.size).repeat(sizes))


def resize_groups(
    design: Design, selection: Selection, size: int, random: np.random.Generator
) -> Selection:
    """`size` rows of each lowest group. None comes again before all the others have come."""
    codes = design.groupings[-1].resample(*selection).group_of_each_row()
    sizes = np.bincount(codes)
    order = codes.argsort(kind="stable")[shuffled_within(sizes, random)]
    taken = order[((sizes.cumsum() - sizes)[:, None] + np.arange(size) % sizes[:, None]).ravel()]
    return Selection(selection.rows[taken], selection.copies[taken])
