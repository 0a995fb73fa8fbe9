"""The order in which rows are read, and their division into independent blocks."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tierfit.algebra.columns import IN_ORDER
from tierfit.algebra.crossed import CrossedSystem
from tierfit.algebra.groups import UNSORTED, Groups, groups_of
from tierfit.algebra.levels import shapes_of, stack_of
from tierfit.algebra.nested import nested_system
from tierfit.algebra.system import System
from tierfit.arrays import UNWEIGHTED, Codes, Floats, Ints
from tierfit.compiled import kernel
from tierfit.model.checks.crossed import elimination_order
from tierfit.model.design import Design
from tierfit.model.grouping import Grouping
from tierfit.model.partitions import Runs


class Block(NamedTuple):
    """Adjacent rows that share no group with any others. By level, as in `Layout.groupings`:

    bounds   where each group begins within the block, or empty if its rows are not adjacent
    codes    for those factors each row's group; otherwise empty
    groups   the design's code of each of the block's groups
    counts   each group's sampling weight; no entries without weights
    shrinks  one over the root of those
    """

    rows: range
    bounds: Sequence[Codes]
    codes: Sequence[Codes]
    groups: Sequence[Codes]
    counts: Sequence[Floats]
    shrinks: Sequence[Floats]

    def system(self, sizes: Sequence[int], n_extra: int) -> System:
        shapes = shapes_of(sizes, [groups.size for groups in self.groups])
        if self.bounds and self.bounds[-1].size == 0:
            return CrossedSystem(shapes, self.bounds[0], self.codes[1:], n_extra)
        weights = np.concatenate([*map(np.tile, self.counts, sizes)]) if self.counts else UNWEIGHTED
        return nested_system(shapes, self.bounds, n_extra, weights)

    def top_bounds(self) -> Codes:
        """Of the independent units: nested rows' top-level groups, or without groups the rows."""
        return self.bounds[-1] if self.bounds else np.arange(len(self.rows) + 1, dtype=np.uint32)

    def by_top_group(self, level: int, values: Floats) -> Floats:
        """Sums over the last axis, which runs over a level's groups."""
        if level == len(self.bounds) - 1:
            return values
        return np.add.reduceat(values, self.bounds[level].searchsorted(self.bounds[-1][:-1]), -1)

    def factor_scores(self, system: System, free: Sequence[Ints], slopes: Floats) -> list[Floats]:
        """A stack of slopes in Λ as each level's free entries, summed by top-level group."""
        stacks = (stack_of(system.shapes, level, slopes) for level in range(len(free)))
        return [
            self.by_top_group(level, stack.reshape(-1, stack.shape[2]).take(free[level], axis=0))
            for level, stack in enumerate(stacks)
        ]

    def with_columns(self, system: System, z: Floats, predictors: Sequence[int] = ()) -> Groups:
        """Return the block's groups with the levels' columns z, of shape (n_columns, n_rows).

        `predictors` is as `Design.effect_predictors` gives it. Left out, there is only one.
        """
        if len(predictors) > len(z):
            z = z.repeat(len(predictors) // len(z), axis=0)
        owners = np.array(predictors or [0] * len(z), np.uint32)
        return groups_of(system.shapes, z, owners, self.bounds, self.codes)


class Layout:
    """`groupings` in the order of elimination, and the `order` that makes their rows adjacent."""

    def __init__(self, design: Design) -> None:
        self.n_rows, self.nested, self.weights = design.n_obs, design.nested, design.weights
        # How many rows there are, as the likelihood counts them.
        self.size = float(self.weights.rows.sum()) if self.weights else float(self.n_rows)
        self.groupings = elimination_order(design)
        chain = self.groupings if design.nested else self.groupings[:1]
        self.order = IN_ORDER
        runs = [grouping.runs for grouping in chain]
        if not all(runs):
            self.order = _sort_rows(chain[0].group_of_each_row(), _ranks(chain))
            runs = [Runs(grouping.group_of_each_row()[self.order]) for grouping in chain]
        self._runs = [*filter(None, runs)]

    def arrange(self, values: np.ndarray, rows: range) -> np.ndarray:
        """The values of a run of sorted rows, from a vector in the design's order."""
        run = slice(rows.start, rows.stop)
        return values[self.order[run]] if self.order.size else values[run]

    def in_own_weights(self, value: float) -> float | None:
        """A log-likelihood with the weights as they were given; None if it is not finite."""
        return value * (self.weights.unit if self.weights else 1.0) if value > -np.inf else None

    def group_sizes(self, level: int) -> np.ndarray:
        if level < len(self._runs):
            return self._runs[level].lengths
        return self.groupings[level].sizes()

    def blocks(self, count: int) -> list[Block]:
        """About `count` blocks of similar size. They never depend on the number of threads."""
        cuts = [0, self.n_rows]
        if self.nested and count > 1:
            even = np.linspace(0, self.n_rows, count + count % 2 + 1).astype(np.uint32)
            tops = self._runs[-1].bounds if self._runs else even
            cuts = np.unique(tops[np.searchsorted(tops, even)]).tolist()
        return [self._block(range(start, stop)) for start, stop in pairwise(cuts)]

    def _block(self, rows: range) -> Block:
        bounds, codes, groups = [], [], []
        for runs in self._runs:
            first, last = 0, runs.codes.size
            if len(rows) < self.n_rows:
                first, last = runs.bounds.searchsorted(np.array([rows.start, rows.stop], np.uint32))
            bounds.append(runs.bounds[first : last + 1] - np.uint32(rows.start))
            codes.append(UNSORTED)
            groups.append(runs.codes[first:last])
        for grouping in self.groupings[len(bounds) :]:
            bounds.append(UNSORTED)
            codes.append(np.array(self.arrange(grouping.group_of_each_row(), rows)))
            groups.append(np.arange(grouping.n_codes, dtype=np.uint32))
        counts = []
        if self.weights:
            by_level = (self.weights.groups[grouping.name] for grouping in self.groupings)
            counts = list(map(np.take, by_level, groups))
        return Block(rows, bounds, codes, groups, counts, [1.0 / np.sqrt(c) for c in counts])


def _ranks(chain: Sequence[Grouping]) -> Codes:
    """The place of each lowest-level group when sorted by the levels above it."""
    keys = np.empty((len(chain), chain[0].n_codes), np.uint32)
    keys[0] = np.arange(chain[0].n_codes)
    for level in range(1, len(chain)):
        keys[level] = chain[0].parents_in(chain[level])
    ranks = np.empty_like(keys[0])
    ranks[np.lexsort(keys)] = keys[0]
    return ranks


@kernel
def _sort_rows(codes: Codes, ranks: Codes) -> Codes:
    """A stable counting sort of the rows by their group's rank."""
    places, order = np.zeros(ranks.size + 1, np.uint32), np.zeros(codes.size, np.uint32)
    for i in range(codes.size):
        places[ranks[codes[i]] + 1] += 1
    for rank in range(ranks.size):
        places[rank + 1] += places[rank]
    for i in range(codes.size):
        rank = ranks[codes[i]]
        order[places[rank]] = i
        places[rank] += 1
    return order
