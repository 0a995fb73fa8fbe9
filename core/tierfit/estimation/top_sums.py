"""Cross-products of a weighted linear model's rows by top-level group, which its sandwich needs."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tierfit.algebra.stacks import add_multiple, copy_to
from tierfit.arrays import Codes, Floats
from tierfit.compiled import kernel
from tierfit.estimation.layout import Block, Layout

# The sums are kept if they need at most this share of the memory that the columns take.
_MOST_ROOM = 0.5


class Share(NamedTuple):
    """A block's part of `TopSums.values`, in a form that a kernel can take.

    bounds  where its groups begin among its rows
    first   the position of its first group among all
    width   how many of the rows' last columns X and the v take together
    """

    values: Floats
    bounds: Codes
    first: int
    width: int


class TopSums:
    """X′v and v′v in each top-level group, for the rows' last `count` columns v.

    The v are the p columns of X and then the outcomes or, with `of_residuals`, only each outcome's
    residuals from a fit.

    values  (count, p + 1, n_groups)
    sizes   (n_groups,)  the sum of the rows' weights
    """

    def __init__(
        self, layout: Layout, blocks: Sequence[Block], p: int, count: int, *, of_residuals: bool
    ) -> None:
        self._layout = layout
        self._blocks = blocks
        self._p = p
        self._of_residuals = of_residuals
        self._bounds = [block.top_bounds() for block in blocks]
        self._firsts = list(accumulate((bounds.size - 1 for bounds in self._bounds), initial=0))
        self.values = np.empty((count, p + 1, self._firsts[-1]))
        self.sizes = np.empty(self._firsts[-1])

    @classmethod
    def if_small(
        cls, layout: Layout, blocks: Sequence[Block], p: int, n_extra: int
    ) -> "TopSums | None":
        """Return room for the sums of X and the outcomes, or None if the groups are too many."""
        n_groups = layout.groupings[-1].n_codes if layout.groupings else layout.n_rows
        if (p + 1) * n_groups > _MOST_ROOM * layout.n_rows:
            return None
        return cls(layout, blocks, p, n_extra, of_residuals=False)

    def begin(self, index: int, width: int) -> Share:
        """Sum a block's weights, and return its share for `read_block` to fill."""
        assert self._layout.weights
        weights = self._layout.arrange(self._layout.weights.rows, self._blocks[index].rows)
        np.add.reduceat(weights, self._bounds[index][:-1], out=self.sizes[self._groups(index)])
        return Share(self.values, self._bounds[index], self._firsts[index], width)

    def gram(self, index: int) -> Floats:
        """Return a block's cross-products of X and the outcomes, with 0 between two outcomes."""
        p = self._p
        totals = self.values[..., self._groups(index)].sum(axis=2)
        gram = np.diag(totals[:, p])
        gram[:, :p] = totals[:, :p]
        gram[:p] = totals[:, :p].T
        return gram

    def residual_products(self, outcome: int, coefficients: Floats) -> Floats:
        """Return X′e and e′e for an outcome's fitted e = y - Xβ, of shape (p + 1, n_groups)."""
        if self._of_residuals:
            return self.values[outcome]
        return _residual_products(self.values, self._p + outcome, coefficients)

    def _groups(self, index: int) -> slice:
        return slice(self._firsts[index], self._firsts[index + 1])


@kernel
def _residual_products(values: Floats, y: int, coefficients: Floats) -> Floats:
    """X′e = X′y - X′Xβ, and e′e = y′y - β′X′y - β′X′e."""
    p = coefficients.size
    out = np.empty(values.shape[1:])
    copy_to(out.ravel(), values[y].ravel())
    for row in range(p):
        for column in range(p):
            of_x = values[min(row, column), max(row, column)]
            add_multiple(out[row], -coefficients[column], of_x)
        add_multiple(out[p], -coefficients[row], values[y, row])
        add_multiple(out[p], -coefficients[row], out[row])
    return out
