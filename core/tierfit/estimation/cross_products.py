"""Reducing a linear model's rows to the cross-products of [Z X y], by group.

The likelihood needs nothing else of the rows. Models differ in which rows they reduce:

    plain, and refits       the rows as they are                       here
    quasi-likelihood        a working response with working weights    here, once a round
    sampling weights        weighted rows, and groups that count more  here, and `weighted_linear`
    several outcomes        all outcomes in one pass                   `several_outcomes`
    a residual structure    whitened rows, for each of its parameters  `residual_likelihood`
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from tierfit.algebra.system import System
from tierfit.arrays import Floats, add_up
from tierfit.estimation.basis import chunks
from tierfit.estimation.layout import Block, Layout
from tierfit.estimation.random_part import RandomPart
from tierfit.estimation.scaled_rows import ScaledRows, Scaling
from tierfit.runtime import in_parallel

# A block, which one thread works on, has about this many rows or lowest-level groups.
_BLOCK_ROWS = 2**17
_BLOCK_GROUPS = 2**11


@dataclass
class CrossProducts:
    """The cross-products of the scaled [Z X y]. Reading rows again overwrites only the systems.

    blocks         runs of the sorted rows that share no group
    systems        each block's cross-products, with [X y] as the extra columns
    means          (p + 1,)        of [X y] over the rows, at the first reading
    mean_products  (p + 1, p + 1)  [X y]′[X y] / n, likewise
    """

    layout: Layout
    random: RandomPart
    scaling: Scaling
    blocks: Sequence[Block]
    systems: Sequence[System]
    means: Floats
    mean_products: Floats

    @staticmethod
    def of(rows: ScaledRows, blocks: Sequence[Block], systems: Sequence[System]) -> "CrossProducts":
        """Return the cross-products of rows that have just been read into these systems."""
        gram = add_up([system.gram for system in systems])
        sums = gram[0] if rows.has_intercept else rows.extra_sums()
        n = rows.layout.size
        return CrossProducts(
            rows.layout, rows.random, rows.scaling, blocks, systems, sums / n, gram / n
        )

    def mean_z_products(self) -> list[Floats]:
        """Return Z′Z / n of each level's scaled columns, of shape (q, q)."""
        means = []
        for level in range(len(self.random.sizes)):
            sums = []
            for block, system in zip(self.blocks, self.systems, strict=True):
                by_group = system.products(level)[0]
                if block.counts:
                    sums.append(by_group.dot(block.counts[level]))
                else:
                    sums.append(np.add.reduce(by_group, axis=2))
            means.append(add_up(sums) / self.layout.size)
        return means

    def fixed_variance(self, coefficients: Floats) -> Floats:
        """Return the variance of Xβ over the rows, with divisor n.

        `coefficients` are in the user's units: one β, or rows of them.
        """
        scaling = self.scaling
        if not scaling.kept:
            return np.zeros(coefficients.shape[:-1])
        # Row by row, so that a replicate's rounding does not depend on how many there are.
        to_scaled = lapack.dtrtri(scaling.to_coefficients)[0] * scaling.unit
        scaled = np.vecdot(coefficients[..., None, :], to_scaled)
        covariance_of_x = (self.mean_products - self.means * self.means[:, None])[:-1, :-1]
        return np.vecdot(np.vecdot(scaled[..., None, :], covariance_of_x), scaled)


def empty_systems(rows: ScaledRows) -> tuple[list[Block], list[System]]:
    """Return the rows' blocks, and a system for each that has yet to be filled."""
    layout = rows.layout
    n_groups = layout.groupings[0].n_codes if layout.groupings else 0
    blocks = layout.blocks(max(layout.n_rows // _BLOCK_ROWS, n_groups // _BLOCK_GROUPS))
    return blocks, [block.system(rows.random.sizes, rows.n_extra) for block in blocks]


def fill_systems(rows: ScaledRows, blocks: Sequence[Block], systems: Sequence[System]) -> None:
    """Read each block's rows into its system, in place of what that held."""

    def fill(index: int) -> None:
        block, system = blocks[index], systems[index]
        # Both the columns and their scaled copy pass through the cache.
        for chunk in chunks(block.rows, 2 * rows.n_read):
            system.set_rows(chunk.start - block.rows.start, rows.read(chunk))
        if block.counts:
            system.clustered().shrink()  # `weighting` says why.

    in_parallel(fill, range(len(blocks)))


def reduce_rows(rows: ScaledRows) -> CrossProducts:
    """Return the cross-products of the rows, from one pass over them."""
    blocks, systems = empty_systems(rows)
    fill_systems(rows, blocks, systems)
    return CrossProducts.of(rows, blocks, systems)
