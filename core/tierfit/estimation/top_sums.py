"""Cross-products of a weighted linear model's rows by top-level group, which its sandwich needs."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tierfit.algebra.stacks import add_multiple, copy_to
from tierfit.arrays import Codes, Floats
from tierfit.compiled import kernel
from tierfit.estimation.layout import Block, Layout

# Of what the columns themselves take.
_MOST_ROOM = 0.5


class Share(NamedTuple):
    """A block's groups in `TopSums.values`, from `first` on. X and the v take `width` columns."""

    values: Floats
    bounds: Codes
    first: int
    width: int


class TopSums:
    """X′v and v′v for the last `count` columns v of the rows, whose first p columns are X.

    values  (count, p + 1, n_groups)
    sizes   each group's sum of weights
    """

    def __init__(self, layout: Layout, blocks: Sequence[Block], p: int, count: int) -> None:
        self._layout, self._blocks, self._p = layout, blocks, p
        self._bounds = [block.top_bounds() for block in blocks]
        self._firsts = list(accumulate((bounds.size - 1 for bounds in self._bounds), initial=0))
        self.values = np.empty((count, p + 1, self._firsts[-1]))
        self.sizes = np.empty(self._firsts[-1])

    @classmethod
    def if_small(
        cls, layout: Layout, blocks: Sequence[Block], p: int, n_outcomes: int
    ) -> "TopSums | None":
        """With X's own columns among the v, these sums spare a second pass over the rows."""
        n_groups = layout.groupings[-1].n_codes if layout.groupings else layout.n_rows
        is_small = layout.weights and (p + 1) * n_groups <= _MOST_ROOM * layout.n_rows
        return cls(layout, blocks, p, p + n_outcomes) if is_small else None

    def begin(self, index: int, width: int) -> Share:
        """Start a block afresh."""
        assert self._layout.weights
        weights = self._layout.arrange(self._layout.weights.rows, self._blocks[index].rows)
        np.add.reduceat(weights, self._bounds[index][:-1], out=self.sizes[self._groups(index)])
        return Share(self.values, self._bounds[index], self._firsts[index], width)

    def gram(self, index: int) -> Floats:
        """A block's cross-products of X and the outcomes, but for those between two outcomes."""
        totals, p = self.values[..., self._groups(index)].sum(axis=2), self._p
        gram = np.diag(totals[:, p])
        gram[:, :p] = totals[:, :p]
        gram[:p] = totals[:, :p].T
        return gram

    def of_residuals(self, outcome: int, coefficients: Floats) -> Floats:
        """X′r and r′r for r = y - Xβ, where X's own columns are among the v."""
        return _of_residuals(self.values, self._p + outcome, coefficients)

    def _groups(self, index: int) -> slice:
        return slice(self._firsts[index], self._firsts[index + 1])


@kernel
def _of_residuals(values: Floats, y: int, coefficients: Floats) -> Floats:
    p, out = coefficients.size, np.empty(values.shape[1:])
    copy_to(out.ravel(), values[y].ravel())
    for r in range(p):
        for c in range(p):
            add_multiple(out[r], -coefficients[c], values[min(r, c), max(r, c)])
        add_multiple(out[p], -coefficients[r], values[y, r])
        add_multiple(out[p], -coefficients[r], out[r])
    return out
