"""A fitted linear model in units where σ = 1 and the coefficients' covariance is I."""

import math

import numpy as np
from scipy.linalg import block_diag

from tierfit.algebra.columns import ColumnReader
from tierfit.algebra.products import add_products
from tierfit.arrays import Codes, Floats, add_up
from tierfit.estimation.basis import chunks
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.layout import Block
from tierfit.estimation.objective import LinearObjective
from tierfit.estimation.parameters import FACTORS
from tierfit.model.design import Design

_BLOCK_ROWS = 2**16
_BLOCK_VALUES = 2**18


class WhitenedModel:
    """The columns [Z X e], where the residuals e have covariance V = I + ZΛΛ′Z′ and X′V⁻¹X = I.

    Without e it is a `LinearModel`.

    root     turns these coefficients into the reported ones
    factors  each Λ, in the order of elimination, which is also the order of Z's columns
    """

    def __init__(self, design: Design, estimates: Estimates, *, fold_factors: bool = False) -> None:
        """With `fold_factors`, the columns hold ZΛ in place of Z."""
        likelihood = LinearObjective(design, estimates).likelihood
        assert estimates.residual_variance
        self.random = likelihood.random
        self.layout = likelihood.layout
        self.n_fixed = p = likelihood.n_fixed
        self.factors = self.random.settled(estimates.parameters[FACTORS])
        # The fit's last step is taken on trust; a leverage of 1 shows only if all is exact.
        flat = self.random.flat(self.random.parameters(self.factors))
        # [X y]′V⁻¹[X y], the Schur complement that eliminating the random effects leaves.
        schur = add_up(system.eliminate(flat)[1] for system in likelihood.products.systems)
        inverse = np.linalg.inv(np.linalg.cholesky(schur[:p, :p]))
        sigma = math.sqrt(estimates.residual_variance)
        convert = likelihood.scaling.to_coefficients
        self.root = convert @ inverse.T * (sigma / likelihood.scaling.unit)
        coefficients = likelihood.scaling.least_squares + convert @ (
            inverse.T @ (inverse @ schur[:p, p])
        )

        fixed = np.zeros((p + 1, p + 1))
        fixed[:p, :p] = self.root
        fixed[:p, p] = -coefficients
        fixed[p, p] = 1.0
        random = [
            self.random.to_original(level) @ (factor if fold_factors else np.eye(len(factor)))
            for level, factor in enumerate(self.factors)
        ]
        self._transform = np.ascontiguousarray(block_diag(*random, fixed / sigma))
        self.width = len(self._transform)
        response = design.outcome.values
        self._reader = ColumnReader(
            [
                *self.random.columns,
                *(design.fixed.values[k] for k in estimates.kept),
                response if design.offset is None else response - design.offset,
            ]
        )

    def rows(self, order: Codes, rows: range) -> Floats:
        """Return the columns' values in these rows, with shape (width, len(rows))."""
        return self._reader.read(np.zeros(self.width), self._transform, order, rows)

    def products(self, order: Codes, block: Block) -> Floats:
        """Return the cross-products in a block's lowest groups, as (n_groups, width, width)."""
        bounds = block.bounds[0]
        width = self.width
        out = np.zeros((width, width, bounds.size - 1))
        nothing = np.empty((width, 0, 0))
        for chunk in chunks(block.rows, width):
            start = chunk.start - block.rows.start
            add_products(self.rows(order, chunk)[None], 0, bounds, start, 1.0, out, nothing)
        return np.ascontiguousarray(out.transpose(2, 0, 1))

    def n_blocks(self, n_groups: int) -> int:
        """Return how many blocks are needed for the `products` of each to stay small."""
        return max(self.layout.n_rows // _BLOCK_ROWS, n_groups * self.width**2 // _BLOCK_VALUES)

    def blocks(self) -> list[Block]:
        return self.layout.blocks(self.n_blocks(self.layout.groupings[0].n_codes))

    def layers(self, block: Block) -> Floats:
        return self.rows(self.layout.order, block.rows)[None, :-1]

    def group_products(self, block: Block) -> Floats:
        return self.products(self.layout.order, block)[:, :-1, :-1]
