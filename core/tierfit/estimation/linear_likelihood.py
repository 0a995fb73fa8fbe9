"""The likelihood of a linear mixed model, from the cross-products of its rows.

The model, for n rows and p fixed columns, is

    y = Xβ + Zb + e,   b = σΛu,   u ~ N(0, I),   e ~ N(0, σ²I).

Λ is the relative covariance factor: block diagonal, with one lower triangle for each grouping
factor, repeated for each of its groups. So y has the covariance σ²V, with V = I + ZΛΛ′Z′.

V is never formed. With H = I + Λ′Z′ZΛ, a `System` gives

    log |V| = log |H|,   C = [X y]′V⁻¹[X y] = [X y]′[X y] - [X y]′ZΛ H⁻¹ Λ′Z′[X y].

For a given Λ, generalised least squares and the best σ² follow from the blocks of C:

    β = Cₓₓ⁻¹Cₓᵧ,   rss = r′Cr for r = (-β, 1),   σ² = rss / df,   Cov(β) = σ²Cₓₓ⁻¹,

where df is n for ML and n - p for REML. That leaves the profiled criterion, in Λ alone:

    ML    -2l = log |H| + df log 2πσ² + rss / σ²
    REML  -2l = log |H| + df log 2πσ² + rss / σ² + log |Cₓₓ|

β and σ² are at a maximum, so their own changes add nothing to the gradient, and

    dl = -½ d log |H| + ⟨G, dC⟩,   G = -½ rr′ / σ²,   less ½ Cₓₓ⁻¹ in the block of X for REML.

`System.factor_gradient` turns G into the gradient in Λ. All of this holds for a fixed σ² too.
"""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tierfit.algebra.dense import orthonormalise
from tierfit.algebra.levels import (
    FACTOR,
    effects_of,
    factors_from,
    over_groups,
    put_free,
    scaled,
    shapes_of,
)
from tierfit.algebra.stacks import AS_IS, TRANSPOSED
from tierfit.algebra.system import NO_TOP_GRADIENT, System
from tierfit.arrays import Floats, Ints, add_up
from tierfit.compiled import kernel
from tierfit.estimation.cross_products import CrossProducts
from tierfit.estimation.layout import Block
from tierfit.estimation.optimiser import Objective, Point
from tierfit.estimation.weighting import as_effects
from tierfit.runtime import in_parallel, may_fuse

# With more crossed groups than this beside the largest factor's, dense algebra takes the most time.
_LONG_REMAINDER = 300
_EPSILON = 2.0**-52
# Relative steps for the Hessian's differences.
_SHORTEST_STEP, _LONGEST_STEP = 3e-5, 2e-3
# Relative rounding of the gradient at which the Hessian, and so the df, are off by about 1%.
_MOST_NOISE = 1e-5


@kernel
def _profile(
    products: Floats, df: float, reml: bool, fixed_variance: float, derived: Floats
) -> tuple[float, Floats]:
    """Return l + ½ log |H| and its gradient G, both from C = `products` of shape (p + 1, p + 1).

    Writes the best σ², β and Cov(β) to `derived`. The value is -inf if C is singular.
    """
    p = products.shape[0] - 1
    # T is upper triangular with T′CT = I. Its last column is r / √rss, and the others give
    # Cₓₓ⁻¹ = TₓₓTₓₓ′. The pivots' product is |C|, and the last one is rss.
    root, pivots = orthonormalise(products, 1e-15)
    gradient = np.zeros((p + 1, p + 1))
    for k in range(p + 1):
        if not pivots[k] > 0.0:
            return -math.inf, gradient
    rss = pivots[p]
    derived[0] = rss / df
    variance = fixed_variance if fixed_variance > 0.0 else derived[0]

    value = -0.5 * (df * math.log(2 * math.pi * variance) + rss / variance)
    for row in range(p + 1):
        for column in range(p + 1):
            gradient[row, column] = -0.5 * root[row, p] * root[column, p] * rss / variance
    for row in range(p):
        derived[1 + row] = -root[row, p] / root[p, p]
        if reml:
            value -= 0.5 * math.log(pivots[row])
        for column in range(p):
            inverse = 0.0
            for k in range(max(row, column), p):
                inverse += root[row, k] * root[column, k]
            derived[1 + p + row * p + column] = variance * inverse
            if reml:
                gradient[row, column] -= 0.5 * inverse
    return value, gradient


def _evaluate(
    x: Floats,
    gradient: Floats,
    derived: Floats,
    system: "System | _IndependentSystems",
    free: Ints,
    df: float,
    reml: bool,
    fixed_variance: float,
    with_gradient: bool,
) -> float:
    """Return l of the scaled columns, and write to `gradient` and `derived` as a `Point` has them.

    The last entries of x are those of Λ at the positions `free`.
    """
    factors = factors_from(x, free, system.shapes[-1, FACTOR])
    log_determinant, products = system.eliminate(factors)
    value, products_gradient = _profile(products, df, reml, fixed_variance, derived)
    value -= log_determinant / 2
    if not (with_gradient and math.isfinite(value)):
        return value
    if reml:
        by_group = system.factor_gradient(factors, products_gradient, np.zeros((0, 0, 0)))
    else:
        # G = -vv′ for v = r / √(2σ²), whose last entry is positive.
        last_row = products_gradient[-1]
        by_group = system.rank_one_gradient(factors, last_row / -math.sqrt(-last_row[-1]))
    put_free(over_groups(system.shapes, by_group), free, gradient)
    return value


# Only for a system that is compilable.
_evaluate_fused = kernel(_evaluate)


class LinearLikelihood(Objective):
    """The profiled criterion as an `Objective` in the free entries of Λ.

    A point's `derived` holds the best σ², β and Cov(β) of the scaled columns: see `split` and
    `in_own_units`. Each evaluation uses what the systems of `products` hold at that moment.

    variance  σ² of the scaled y if it is fixed, and otherwise 0
    """

    def __init__(
        self, products: CrossProducts, *, reml: bool, variance: float | None = None
    ) -> None:
        """`variance` fixes σ², in the user's units."""
        self.products = products
        self.layout = layout = products.layout
        self.random = products.random
        self.scaling = products.scaling
        self.reml = reml
        self.n_fixed = len(self.scaling.kept)
        self.df = layout.size - self.n_fixed if reml else layout.size
        self.variance = 0.0 if variance is None else variance / self.scaling.unit**2
        self.roots = self.random.diagonal
        systems = products.systems
        self._system = (
            systems[0] if len(systems) == 1 else _IndependentSystems(systems, self.random.sizes)
        )
        self._is_fused = len(systems) == 1 and systems[0].is_compilable and may_fuse()
        # This turns l of the scaled columns into l of the user's.
        self._constant = -self.df * math.log(self.scaling.unit)
        if reml:
            self._constant += self.scaling.log_determinant
        if not layout.nested and sum(g.n_codes for g in layout.groupings[1:]) > _LONG_REMAINDER:
            self.value_share = 0.4  # The gradient needs an inverse, and the value only a factor.
        # An entry of Λ begins to matter at about 1 / √(a group's rows).
        n_groups = layout.groupings[0].n_codes if layout.groupings else 0
        self._least_scale = math.sqrt(n_groups / layout.n_rows)

    def evaluate(self, x: Floats, variance: float | None = None) -> Point:
        """Return l and its gradient. With `variance`, σ² of the scaled y is held at that value."""
        return self._point(x, variance, with_gradient=True)

    def without_gradient(self, x: Floats) -> Point:
        return self._point(x, None, with_gradient=False)

    def _point(self, x: Floats, variance: float | None, *, with_gradient: bool) -> Point:
        gradient, derived = np.zeros(x.size), np.zeros(1 + self.n_fixed + self.n_fixed**2)
        evaluate = _evaluate_fused if self._is_fused else _evaluate
        value = self._constant + evaluate(
            x.copy(),  # never read-only or strided, for which all would be compiled again
            gradient,
            derived,
            self._system,
            self.random.all_free,
            self.df,
            self.reml,
            self.variance if variance is None else variance,
            with_gradient,
        )
        return Point(x, value if math.isfinite(value) else -math.inf, gradient, derived)

    def split(self, derived: Floats) -> tuple[Floats, Floats, Floats]:
        """Return σ², β and Cov(β) of the scaled columns, along the last axis of `derived`.

        The derivatives of `derived` split in the same way.
        """
        p = self.n_fixed
        covariance = derived[..., 1 + p :].reshape(*derived.shape[:-1], p, p)
        return derived[..., 0], derived[..., 1 : 1 + p], covariance

    def in_own_units(self, derived: Floats) -> tuple[Floats, Floats, Floats]:
        """Return σ², β and Cov(β) for the user's columns, from one `derived` or rows of them."""
        variance, coefficients, covariance = self.split(derived)
        if self.variance:
            variance = np.full_like(variance, self.variance)
        scaling = self.scaling
        convert = scaling.to_coefficients
        return (
            variance * scaling.unit**2,
            scaling.least_squares + np.vecdot(coefficients[..., None, :], convert),
            convert @ covariance @ convert.T,
        )

    def posteriors(self, point: Point) -> Iterator[tuple[Block, list[Floats], list[Floats]]]:
        """Yield each block with its levels' modes of b, (q, n_groups), and their covariances.

        Given the parameters, b has the mean ΛH⁻¹Λ′Z′(y - Xβ) and the covariance σ²ΛH⁻¹Λ′. A
        group's block of ΛH⁻¹Λ′ is the derivative of log |H| in its Z′Z, of shape (q, q, n_groups).
        """
        random, unit = self.random, self.scaling.unit
        entries = point.x[point.x.size - random.n_parameters :]
        factors = random.flat(random.parameters(random.settled(entries)))
        best_variance, coefficients, _ = self.split(point.derived)
        variance = (self.variance or best_variance) * unit**2
        residual = np.append(-coefficients, 1.0) * unit
        levels = range(len(random.sizes))
        for block, system in zip(self.products.blocks, self.products.systems, strict=True):
            sums = [np.einsum("c,qcj->qj", residual, system.products(k)[1]).ravel() for k in levels]
            flat_modes = modes_of(system, factors, np.concatenate([np.empty(0), *sums]))
            modes = [effects_of(system.shapes, k, flat_modes) for k in levels]
            # With G = 0, the system differentiates -½ log |H| alone.
            system.factor_gradient(factors, np.zeros(system.gram.shape), NO_TOP_GRADIENT)
            covariances = [-2.0 * variance * system.product_gradient(k) for k in levels]
            yield block, *as_effects(block.counts, modes, covariances)

    # Rounding. C is a difference, of which large effects leave few digits.

    def value_size(self, point: Point) -> float:
        """rss is what the groups leave of y′y, and so carries the rounding of that."""
        variance = self.variance or point.derived[0]
        squares = self.df * self.products.mean_products[-1, -1] / variance
        return max(abs(point.value), 0.2 * float(squares))

    def difference_steps(self, x: Floats) -> Floats:
        """Large effects leave the gradient few digits, which only longer steps can show."""
        sizes = np.abs(x) + self._least_scale
        noise = _EPSILON * (max(sizes.tolist(), default=0.0) / (self._least_scale or 1.0)) ** 2
        return min(max(math.sqrt(noise), _SHORTEST_STEP), _LONGEST_STEP) * sizes

    def keeps_its_digits(self, point: Point) -> bool:
        """Return whether enough of the cross-products is left once the effects are eliminated.

        The scaled columns have mean squares near 1. What is left of y is σ², and what is left of X
        shows in the variances of β.
        """
        variance, _, covariance = self.split(point.derived)
        loss = max([1.0, *(covariance.diagonal() * self.layout.size).tolist()]) / variance
        return not _EPSILON * loss > _MOST_NOISE


def modes_of(system: System, factors: Floats, sums: Floats) -> Floats:
    """Return the modes of b, given the `sums` Z′(y - Xβ). Leaves the system eliminated."""
    system.eliminate(factors)
    effects = scaled(system.shapes, factors, sums, TRANSPOSED)
    system.solve(factors, effects)
    return scaled(system.shapes, factors, effects, AS_IS)


class _IndependentSystems:
    """Several blocks' systems as one, in which each level looks like a single group.

    Their log |H|, their C and their gradients add up.
    """

    def __init__(self, systems: Sequence[System], sizes: Sequence[int]) -> None:
        self._systems = systems
        self.shapes = shapes_of(sizes, [1] * len(sizes))

    def eliminate(self, factors: Floats) -> tuple[float, Floats]:
        parts = in_parallel(lambda system: system.eliminate(factors), self._systems)
        return sum(part[0] for part in parts), add_up(part[1] for part in parts)

    def factor_gradient(self, *arguments: Floats) -> Floats:
        return self._summed(lambda system: system.factor_gradient(*arguments))

    def rank_one_gradient(self, *arguments: Floats) -> Floats:
        return self._summed(lambda system: system.rank_one_gradient(*arguments))

    def _summed(self, stack_of: Callable[[System], Floats]) -> Floats:
        def over_block(system: System) -> Floats:
            return over_groups(system.shapes, stack_of(system))

        return add_up(in_parallel(over_block, self._systems))
