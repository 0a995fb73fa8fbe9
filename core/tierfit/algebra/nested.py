"""The `System` of nested groups: each level is eliminated into the levels above it."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from tierfit.algebra import stacks
from tierfit.algebra.rows import (
    Level,
    add_gram,
    add_products,
    add_weight_slopes,
    codes_from,
    fill_weighted_products,
)
from tierfit.arrays import Codes, Floats
from tierfit.compiled import kernel

_NO_TILT = np.empty((0, 0, 0))


class NestedSystem:
    """Work and memory grow with the groups alone. Rows are sorted by group at every level."""

    def __init__(self, sizes: Sequence[int], bounds: Sequence[Codes], n_extra: int) -> None:
        """`sizes` holds each level's q and `bounds` its groups' rows, lowest level first."""
        self._bounds = bounds
        self._levels = range(len(sizes))
        self._first = [0, *accumulate(sizes)]
        width = self._first[-1] + n_extra
        self._own = [np.zeros((q, q, b.size - 1)) for q, b in zip(sizes, bounds, strict=True)]
        self._beside = [
            np.zeros((sizes[k], width - self._first[k + 1], bounds[k].size - 1))
            for k in self._levels
        ]
        self._gram = np.zeros((n_extra, n_extra, 1))
        self._above = [
            [self._link(level, upper) for upper in self._levels[level + 1 :]]
            for level in self._levels
        ]
        self._row_codes: list[Codes] = []
        self._factors: Sequence[Floats] = ()
        self._stages: list[tuple[Floats, Floats, Floats, Floats]] = []
        self._slopes: list[tuple[Floats, Floats]] = []

    def _link(self, level: int, upper: int) -> tuple[int, int, Codes, Codes]:
        """The upper level, its first column in the lower one's `beside`, bounds and codes."""
        bounds = np.searchsorted(self._bounds[level], self._bounds[upper]).astype(np.uint32)
        return upper, self._first[upper] - self._first[level + 1], bounds, codes_from(bounds)

    @property
    def gram(self) -> Floats:
        return self._gram[:, :, 0]

    @property
    def top_root(self) -> Floats:
        """R with R′R = the top level's block of H⁻¹, lower triangular, by group."""
        return self._stages[-1][2]

    def set_rows(self, start: int, rows: Floats) -> None:
        if start == 0:
            for products in (*self._own, *self._beside, self._gram):
                products.fill(0.0)
        layers = rows[None]
        for k in self._levels:
            add_products(
                layers, self._first[k], self._bounds[k], start, 1.0, self._own[k], self._beside[k]
            )
        add_gram(layers, 1.0, self._gram)

    def set_weights(self, z: Floats, predictors: Codes, weights: Floats) -> None:
        for k in self._levels:
            at = self._first[k]
            fill_weighted_products(
                z[at:], predictors[at:], self._bounds[k], weights, self._own[k], self._beside[k]
            )

    def products(self, level: int) -> tuple[Floats, Floats]:
        return self._own[level], self._beside[level][:, self._first[-1] - self._first[level + 1] :]

    def eliminate(self, factors: Sequence[Floats]) -> tuple[float, Floats]:
        own, beside, gram = self._own[:1], self._beside[:1], self._gram.copy()
        for k in self._levels[1:]:
            own.append(self._own[k].copy())
            beside.append(self._beside[k].copy())
        self._factors, self._stages, total = factors, [], 0.0
        for k in self._levels:
            root, half, regression, log_determinant = stacks.eliminate(
                own[k], beside[k], factors[k]
            )
            self._stages.append((own[k], beside[k], root, regression))
            total += log_determinant
            for upper, first, bounds, _ in self._above[k]:
                add_products(half, first, bounds, 0, -1.0, own[upper], beside[upper])
            if gram.size:
                add_gram(half, -1.0, gram)
        return total, gram[:, :, 0]

    def solve(self, right: Sequence[Floats]) -> list[Floats]:
        if len(right) == 1:
            return [stacks.solve(self._stages[0][2], right[0])]
        right = list(right)
        couplings = [self._couplings(k) for k in self._levels]
        for k in self._levels:
            for upper, row, coupling in couplings[k]:
                pushed = self._factors[upper].T @ coupling.collect(right[k][row])
                right[upper] = right[upper] - pushed
        solution = [stacks.solve(self._stages[k][2], right[k]) for k in self._levels]
        for k in reversed(self._levels):
            for upper, row, coupling in couplings[k]:
                coupling.spread(-self._factors[upper], solution[upper], solution[k][row])
        return solution

    def _couplings(self, level: int) -> list[tuple[int, slice, Level]]:
        """To the levels above, each effect of a group is like a row whose z is its regression."""
        couplings = []
        for upper, first, bounds, codes in self._above[level]:
            q = self._own[upper].shape[0]
            for r, regression in enumerate(self._stages[level][3]):
                z, predictors = regression[first : first + q], np.zeros(q, np.uint32)
                couplings.append(
                    (upper, slice(r, r + 1), Level(z, predictors, codes, bounds, bounds.size - 1))
                )
        return couplings

    def reverse(self, border_slope: Floats, top_tilt: Floats | None = None) -> list[Floats]:
        """With `top_tilt`, the function is instead one of the top level's M alone: its slope."""
        factor_slopes = []
        slopes: dict[int, tuple[Floats, Floats]] = {}
        for k in reversed(self._levels):
            own, beside, root, regression = self._stages[k]
            if self._above[k]:
                pulled = np.zeros(regression.shape)
                extra = self._first[-1] - self._first[k + 1]
                np.matmul(-border_slope, regression[:, extra:], out=pulled[:, extra:])
                for upper, first, _, codes in self._above[k]:
                    _pull(regression, first, codes, *slopes[upper], pulled)
            else:
                pulled = -border_slope @ regression if regression.size else regression
            scale = -0.5 if top_tilt is None else 0.0
            tilt = _NO_TILT if top_tilt is None or self._above[k] else top_tilt
            factor_slope, own_slope, beside_slope = stacks.reverse(
                own, beside, self._factors[k], root, regression, pulled, scale, tilt
            )
            factor_slopes.append(factor_slope)
            slopes[k] = own_slope, beside_slope
        self._slopes = [slopes[k] for k in self._levels]
        return factor_slopes[::-1]

    def group_slopes(self, level: int) -> Floats:
        return self._slopes[level][0]

    def weight_slopes(self, z: Floats, predictors: Codes, out: Floats) -> None:
        self._row_codes = self._row_codes or [codes_from(bounds) for bounds in self._bounds]
        for k in self._levels:
            at = self._first[k]
            add_weight_slopes(z[at:], predictors[at:], self._row_codes[k], *self._slopes[k], out)


@kernel
def _pull(
    regression: Floats, first: int, codes: Codes, own: Floats, beside: Floats, out: Floats
) -> None:
    """out -= T S, for the rows and columns of the symmetric S that one upper level holds."""
    q = own.shape[0]
    for r in range(regression.shape[0]):
        for c in range(q):
            for d in range(c, q + beside.shape[1]):
                slope = own[c, d] if d < q else beside[c, d - q]
                a, b, share = np.uint64(first + c), np.uint64(first + d), 0.5 if c == d else 1.0
                for j in range(codes.size):
                    weight = share * slope[codes[j]]
                    out[r, a, j] -= weight * regression[r, b, j]
                    out[r, b, j] -= weight * regression[r, a, j]
