"""Designs made of whole top-level groups: drawn with replacement, or with some left out."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from tierfit.arrays import Ints
from tierfit.model.derived.subset import copy_rows
from tierfit.model.design import Design
from tierfit.model.partitions import renumber
from tierfit.simulation.copies import Members

_JACKKNIFE_BLOCKS = 20


class Units:
    """The independent parts of nested data: each row's highest group, or the row if it has none.

    strata  the bounds of the runs of units that lie at the same level, such as the therapists of
            a treated arm and the single patients of its control
    """

    def __init__(self, design: Design) -> None:
        self.design, n_rows = design, design.n_obs
        keys = len(design.groupings) * n_rows + np.arange(n_rows)
        for level, grouping in reversed(list(enumerate(design.groupings))):
            own = grouping.group_of_each_row().astype(np.int64)
            keys = np.where(own < grouping.n_groups, level * n_rows + own, keys)
        codes, found = renumber(keys, (len(design.groupings) + 1) * n_rows)
        self.codes, self.count = codes.astype(np.intp), found.size
        self.strata = np.flatnonzero(np.diff(found // n_rows, prepend=-1, append=-1))
        self._members = Members(self.codes)

    def resample(self, generator: Generator) -> Design:
        """As many units of each stratum as there were. One that is drawn twice is two."""
        counts = np.diff(self.strata)
        low, high = self.strata[:-1].repeat(counts), self.strata[1:].repeat(counts)
        return self._design_of(generator.integers(low, high))

    def jackknife(self) -> Iterator[Design]:
        """Without each unit in turn or, if they are many, without every so-manyth."""
        blocks, units = min(self.count, _JACKKNIFE_BLOCKS), np.arange(self.count)
        return (self._design_of(units[units % blocks != block]) for block in range(blocks))

    def _design_of(self, chosen: Ints) -> Design:
        rows, copies = self._members.select(chosen)
        # A crossed factor's groups span the units, and must stay whole.
        return copy_rows(self.design, rows, copies * self.design.nested)
