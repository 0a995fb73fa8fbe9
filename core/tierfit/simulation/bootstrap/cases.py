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
        self.design = design
        n_rows = design.n_obs
        keys = len(design.groupings) * n_rows + np.arange(n_rows)
        for level, grouping in reversed(list(enumerate(design.groupings))):
            group = grouping.group_of_each_row().astype(np.int64)
            keys = np.where(group < grouping.n_groups, level * n_rows + group, keys)
        codes, distinct = renumber(keys, (len(design.groupings) + 1) * n_rows)
        self.codes = codes.astype(np.intp)
        self.count = distinct.size
        self.strata = np.flatnonzero(np.diff(distinct // n_rows, prepend=-1, append=-1))
        self._members = Members(self.codes)

    def resample(self, generator: Generator) -> Design:
        """Return a design of units drawn with replacement, as many of each stratum as there were.

        A unit that is drawn twice counts as two.
        """
        counts = np.diff(self.strata)
        low = self.strata[:-1].repeat(counts)
        high = self.strata[1:].repeat(counts)
        return self._design_of(generator.integers(low, high))

    def jackknife(self) -> Iterator[Design]:
        """Yield the design without each unit in turn or, if they are many, without each block."""
        blocks = min(self.count, _JACKKNIFE_BLOCKS)
        units = np.arange(self.count)
        return (self._design_of(units[units % blocks != block]) for block in range(blocks))

    def _design_of(self, chosen: Ints) -> Design:
        rows, copies = self._members.select(chosen)
        # A crossed factor's groups span the units, and must stay whole.
        return copy_rows(self.design, rows, copies if self.design.nested else np.zeros_like(copies))
