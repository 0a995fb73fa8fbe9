"""The likelihood of y = Xβ + Zb + e, with β and σ² at their best for each Λ.

With b = σΛu, H = I + Λ′Z′ZΛ, and C the cross-products of [X y] once u is eliminated:

    ML    -2l = log |H| + n log 2πσ² + rss / σ²
    REML  -2l = log |H| + log |Cₓₓ| + (n - p) log 2πσ² + rss / σ²

where rss is what C leaves of y beside X. The rows are read once, for the cross-products.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas

from tierfit.algebra.columns import ColumnReader
from tierfit.algebra.dense import orthonormalise
from tierfit.algebra.system import System
from tierfit.arrays import Floats, add_up
from tierfit.compiled import kernel
from tierfit.errors import InputError
from tierfit.estimation.basis import chunks, find_basis, side_by_side
from tierfit.estimation.layout import Block, Layout
from tierfit.estimation.optimiser import Point
from tierfit.estimation.random_part import RandomPart
from tierfit.model.design import Design
from tierfit.runtime import in_parallel

_BLOCK_ROWS = 2**17
_BLOCK_GROUPS = 2**12


class LinearLikelihood:
    """An `Objective` in Λ's free entries. A point's `derived` holds the best σ², β and Cov(β).

    Those are in the scaled columns, where y is its scaled residual from least squares; see
    `unit` and `to_coefficients`. `variance` fixes σ², and then `weights` divide it row by row.
    """

    def __init__(
        self,
        design: Design,
        layout: Layout,
        random: RandomPart,
        response: Floats,
        *,
        reml: bool,
        weights: Floats | None = None,
        variance: float | None = None,
    ) -> None:
        self.layout, self.random, self.reml = layout, random, reml
        columns = [*design.fixed.values, response]
        basis = find_basis(columns, design.n_obs)
        if basis.kept[-1:] != [len(columns) - 1]:
            raise InputError(
                f"The fixed terms predict '{design.outcome.name}' exactly, "
                "so there is no variance left to model."
            )
        self.kept = basis.kept[:-1]
        self.n_fixed = p = len(self.kept)
        matrix = basis.to_original()
        self.unit = 1.0 / matrix[-1, -1]
        self.to_coefficients = matrix[self.kept, :p] * self.unit
        self.least_squares = matrix[self.kept, p] * -self.unit
        self.df = design.n_obs - (p if reml else 0)
        self.variance = 0.0 if variance is None else variance / self.unit**2
        self._constant = -self.df * math.log(self.unit)
        if reml:
            self._constant += math.fsum(map(math.log, basis.transform[self.kept, range(p)]))

        reader = ColumnReader([*random.columns, *columns])
        centres, transform = side_by_side([*random.bases, basis])

        def reduce(block: Block) -> tuple[System, Floats]:
            system, sums = block.system(random.sizes, p + 1), np.zeros(p + 1)
            for chunk in chunks(block.rows, centres.size):
                rows = reader.read(centres, transform, layout.order, chunk)
                if weights is not None:
                    rows *= np.sqrt(layout.arrange(weights, chunk))
                system.set_rows(chunk.start - block.rows.start, rows)
                if columns[0] is not None:
                    sums += rows[-p - 1 :].sum(axis=1)
            # An intercept's products are the sums already.
            return system, system.gram[0] if columns[0] is None else sums

        most_groups = layout.groupings[0].n_codes if layout.groupings else 0
        self.blocks = layout.blocks(max(design.n_obs // _BLOCK_ROWS, most_groups // _BLOCK_GROUPS))
        self.systems, sums = zip(*in_parallel(reduce, self.blocks), strict=True)
        self._means = add_up(sums) / design.n_obs
        self.mean_products = add_up(system.gram for system in self.systems) / design.n_obs
        self._least_scale = math.sqrt(most_groups / design.n_obs)

    def evaluate(self, x: Floats) -> Point:
        value, slopes, derived = self.evaluate_factors(self.random.factors(x), self.variance)
        return Point(x, value, self.random.parameters(slopes), derived)

    def evaluate_factors(
        self, factors: list[Floats], variance: float
    ) -> tuple[float, list[Floats], Floats]:
        """The log-likelihood, its slope in every entry of each Λ, and `derived`.

        A `variance` of 0 stands for the best σ².
        """
        (log_determinant, border), *rest = in_parallel(lambda s: s.eliminate(factors), self.systems)
        for more, products in rest:
            log_determinant, border = log_determinant + more, border + products
        value, border_slope, derived = _profile(border, self.df, self.reml, variance)
        if not value - log_determinant > -math.inf:
            return -math.inf, [np.full_like(f, np.nan) for f in factors], derived

        def reverse(system: System) -> list[Floats]:
            return [np.add.reduce(slope, axis=2) for slope in system.reverse(border_slope)]

        slopes, *others = in_parallel(reverse, self.systems)
        for more_slopes in others:
            slopes = [a + b for a, b in zip(slopes, more_slopes, strict=True)]
        return value - log_determinant / 2 + self._constant, slopes, derived

    def difference_steps(self, x: Floats) -> Floats:
        return 2e-6 * (np.abs(x) + self._least_scale)

    def split(self, derived: Floats) -> tuple[Floats, Floats, Floats]:
        """σ², β and Cov(β) from `derived`, or their slopes from its slopes."""
        p = self.n_fixed
        covariance = derived[..., 1 + p :].reshape(*derived.shape[:-1], p, p)
        return derived[..., 0], derived[..., 1 : 1 + p], covariance

    def fixed_variance(self, coefficients: Floats) -> float:
        """The variance of Xβ over the rows, with divisor n, for β in the user's units."""
        if not self.n_fixed:
            return 0.0
        scaled = blas.dtrsv(self.to_coefficients, coefficients) * self.unit
        spread = self.mean_products - self._means * self._means[:, None]
        return float(scaled @ spread[:-1, :-1] @ scaled)

    def mean_z_products(self) -> list[Floats]:
        """Z′Z / n for each factor's scaled columns."""
        return [
            add_up(np.add.reduce(system.products(level)[0], axis=2) for system in self.systems)
            / self.layout.n_rows
            for level in range(len(self.random.sizes))
        ]

    def posteriors(self, point: Point) -> Iterator[tuple[Block, list[Floats], list[Floats]]]:
        """By block: each factor's modes of b, and their covariances given the parameters."""
        factors = self.random.settled(point.x)
        best, coefficients, _ = self.split(point.derived)
        residual = np.append(-coefficients, 1.0) * self.unit
        scale = -2.0 * (self.variance or best) * self.unit**2
        for block, system in zip(self.blocks, self.systems, strict=True):
            system.eliminate(factors)
            right = [f.T @ (residual @ system.products(k)[1]) for k, f in enumerate(factors)]
            modes = [f @ effects for f, effects in zip(factors, system.solve(right), strict=True)]
            system.reverse(np.zeros((residual.size, residual.size)))
            yield block, modes, [scale * system.group_slopes(k) for k in range(len(factors))]


@kernel
def _profile(border: Floats, df: int, reml: bool, variance: float) -> tuple[float, Floats, Floats]:
    """The log-likelihood's part that depends on C, its slope in C, and `derived`."""
    p = border.shape[0] - 1
    # T′CT = I, so T's last column is (-β, 1) / √rss and the others give the inverse of Cₓₓ.
    root, lengths = orthonormalise(border, 1e-15)
    slope, derived = np.zeros((p + 1, p + 1)), np.zeros((1, 1 + p + p * p))[0]
    rss, value = lengths[p], 0.0
    for k in range(p + 1):
        if not lengths[k] > 0.0:
            return -math.inf, slope, derived
        value -= 0.5 * math.log(lengths[k]) if reml and k < p else 0.0
    derived[0] = rss / df
    variance = variance if variance > 0.0 else derived[0]
    for r in range(p + 1):
        for c in range(p + 1):
            inverse = 0.0
            for k in range(max(r, c), p):
                inverse += root[r, k] * root[c, k]
            slope[r, c] = -0.5 * (reml * inverse + root[r, p] * root[c, p] * rss / variance)
            if r < p and c < p:
                derived[1 + p + r * p + c] = variance * inverse
        if r < p:
            derived[1 + r] = -root[r, p] / root[p, p]
    return value - 0.5 * (df * math.log(2 * math.pi * variance) + rss / variance), slope, derived
