"""The likelihood of y = Xβ + Zb + e, with β and σ² at their best for each Λ.

With b = σΛu, H = I + Λ′Z′ZΛ, and C the cross-products of [X y] once u is eliminated:

    ML    -2l = log |H| + n log 2πσ² + rss / σ²
    REML  -2l = log |H| + log |Cₓₓ| + (n - p) log 2πσ² + rss / σ²

where rss is what C leaves of y beside X. The rows are read once, for the cross-products.
"""

import copy
import math
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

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
from tierfit.algebra.system import ClusteredSystem, System
from tierfit.arrays import UNWEIGHTED, Floats, Ints, add_up
from tierfit.compiled import Addressed, kernel, python_or_compiled
from tierfit.errors import InputError
from tierfit.estimation.basis import find_basis, side_by_side
from tierfit.estimation.layout import Block, Layout
from tierfit.estimation.optimiser import Compiled, Objective, Point, point_from
from tierfit.estimation.random_part import RandomPart
from tierfit.estimation.row_pass import read_block
from tierfit.estimation.scaled_rows import ScaledRows
from tierfit.estimation.top_sums import TopSums
from tierfit.estimation.weighting import as_effects
from tierfit.model.design import Design
from tierfit.runtime import in_parallel, may_fuse

_BLOCK_ROWS = 2**17
_BLOCK_GROUPS = 2**11
_SHORT_WORK = 2.5e6
_LEAST_LEFT = 1e-2
_LONG_REMAINDER = 300
_EPSILON = 2.0**-52
# Relative steps for the Hessian's differences.
_SHORTEST_STEP, _LONGEST_STEP = 3e-5, 2e-3
# Relative rounding of the gradient at which the Hessian, and so the df, are off by about 1%.
_MOST_NOISE = 1e-5


class LinearLikelihood(Objective):
    """An `Objective` in Λ's free entries. A point's `derived` holds the best σ², β and Cov(β).

    Those are in the scaled columns, where y is its scaled residual from least squares; see
    `unit` and `to_coefficients`. `variance` fixes σ², and then `weights` divide it row by row.
    `others` are further responses of nested rows, read in the same pass; see `of_outcome`.
    Under sampling weights that pass also keeps `top_sums`, unless they would be large.
    """

    _columns: Ints
    _whole: ClusteredSystem | None = None
    outcome = 0

    def __init__(
        self,
        design: Design,
        layout: Layout,
        random: RandomPart,
        response: Floats,
        *,
        reml: bool,
        weights: Floats = UNWEIGHTED,
        variance: float | None = None,
        others: Sequence[Floats] = (),
    ) -> None:
        self.layout, self.random, self.reml, self.roots = layout, random, reml, random.diagonal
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
        self.df = layout.size - (p if reml else 0)
        self.variance = 0.0 if variance is None else variance / self.unit**2
        constant = -self.df * math.log(self.unit)
        if reml:
            constant += math.fsum(map(math.log, basis.transform[self.kept, range(p)]))

        weights = layout.weights.rows if layout.weights else weights
        centres, transform = side_by_side([*random.bases, basis])
        self.rows = ScaledRows(
            [*random.columns, *columns, *others], weights, centres, transform, layout.order
        )
        if others:
            self.rows.add_outcomes(len(others))
        most_groups = layout.groupings[0].n_codes if layout.groupings else 0
        self.blocks = layout.blocks(max(design.n_obs // _BLOCK_ROWS, most_groups // _BLOCK_GROUPS))
        self.systems = [self._system(block, p + 1 + len(others)) for block in self.blocks]
        self.top_sums = TopSums.if_small(layout, self.blocks, p, 1 + len(others))
        if others:
            (self._all_rows,) = layout.blocks(1)
            self._whole = self._system(self._all_rows, p + 1 + len(others)).clustered()
        in_parallel(self._reduce, range(len(self.blocks)))
        gram = add_up([system.gram for system in self.systems])
        if self._whole:
            self._whole.gram[:] = gram
        n_read = len(columns) + len(others)
        sums = gram[0] if columns[0] is None else self.rows.sums(n_read, len(gram))
        self._means, self.mean_products = sums / layout.size, gram / layout.size
        if not layout.nested and sum(g.n_codes for g in layout.groupings[1:]) > _LONG_REMAINDER:
            self.value_share = 0.4  # The gradient needs an inverse, and the value only a factor.
        self._least_scale, self._constant = math.sqrt(most_groups / design.n_obs), constant

    def of_outcome(self, index: int) -> "LinearLikelihood":
        """With `others`: the likelihood of the response, at 0, or of one of those.

        It is one block, because its search then needs no Python while other threads run theirs.
        """
        own, p = copy.copy(self), self.n_fixed
        columns = np.array([*range(p), p + index], np.int64)
        own.outcome, own._columns, own._means = index, columns, self._means[columns]
        own.mean_products = self.mean_products[columns[:, None], columns]
        own.blocks, own.rows = [self._all_rows], copy.copy(self.rows)
        del own.systems
        return own

    def outcomes_are_alike(self) -> bool:
        """Whether each of the `others` is so near the response that its sums keep their digits."""
        p, products = self.n_fixed, self.mean_products
        cross, squares = products[:p, p + 1 :], products.diagonal()[p + 1 :]
        explained = np.vecdot(cross.T, np.linalg.lstsq(products[:p, :p], cross)[0].T)
        return bool((squares - explained > _LEAST_LEFT * (squares + products[p, p])).all())

    @cached_property
    def systems(self) -> list[System]:
        """One for each block. Another outcome's is large, and so only made when it is needed."""
        assert self._whole
        return [self._whole.with_only(self._columns)]

    def _system(self, block: Block, n_extra: int) -> System:
        return block.system(self.random.sizes, n_extra)

    @cached_property
    def _model(self) -> "_Model":
        random, systems, one_row = self.random, self.systems, self.has_one_row_slope
        whole = systems[0] if len(systems) == 1 else _Blocks(systems, random.sizes)
        return _Model(
            whole, random.all_free, self.df, self.reml, one_row, self.variance, self._constant
        )

    @property
    def has_one_row_slope(self) -> bool:
        """ML depends on C through the residuals alone, which `System.factor_gradient` can use."""
        return self.systems[0].takes_one_row and not self.reml and self.n_fixed > 0

    @cached_property
    def compiled(self) -> Compiled | None:  # type: ignore[override]
        (first, *others), p = self.systems, self.n_fixed
        # Larger problems gain nothing from it, and must pass checkpoints.
        is_short = not others and first.n_products * (p + 1) < _SHORT_WORK
        if not (is_short and first.is_compilable and may_fuse()):
            return None
        address = _evaluate.address(self._model, self._means, self._means, None)
        return Compiled(address, self._model, 1 + p + p * p)

    def set_response(self, response: Floats) -> None:
        """Take another outcome, in the scaling of the first. `mean_products` stays the first's."""
        self.rows.set_response(response)
        in_parallel(self._reduce, range(len(self.blocks)))

    def _reduce(self, index: int) -> None:
        """Read a block's rows into its system."""
        block, system, tops = self.blocks[index], self.systems[index], self.top_sums
        if tops:
            # The groups' sums hold all that is needed of the extra columns' cross-products.
            without_gram = system.clustered().without_gram()
            read_block(self.rows, block.rows, without_gram, tops.begin(index, len(system.gram)))
            system.gram[:] = tops.gram(index)
        else:
            read_block(self.rows, block.rows, system, None)
        if block.counts:
            system.clustered().shrink()
        if self._whole:
            self._whole.put(block.rows.start, system.clustered())

    def evaluate(self, x: Floats, variance: float | None = None) -> Point:
        """With `variance`, σ² is held at that value in the scaled columns."""
        if self.compiled and variance is None:
            return self.compiled.evaluate(x)
        model = self._model if variance is None else self._model._replace(variance=variance)
        out = np.zeros(2 + x.size + self.n_fixed * (self.n_fixed + 1))
        _evaluate.function(model, x, out, None)
        return point_from(x, out)

    def without_gradient(self, x: Floats) -> Point:
        out = np.zeros(2 + x.size + self.n_fixed * (self.n_fixed + 1))
        _fill_value(self._model, x, out)
        return point_from(x, out)

    def value_size(self, point: Point) -> float:
        """The residuals' squares are what the groups leave of y′y, and so carry its rounding."""
        squares = self.df * self.mean_products[-1, -1] / (self.variance or point.derived[0])
        return max(abs(point.value), 0.2 * float(squares))

    def difference_steps(self, x: Floats) -> Floats:
        """Large effects leave the gradient few digits, which only longer steps can show."""
        sizes = np.abs(x) + self._least_scale
        noise = _EPSILON * (max(sizes.tolist(), default=0.0) / (self._least_scale or 1.0)) ** 2
        return min(max(math.sqrt(noise), _SHORTEST_STEP), _LONGEST_STEP) * sizes

    def keeps_its_digits(self, point: Point) -> bool:
        """Whether enough of the cross-products is left, once the effects are eliminated.

        The scaled columns have mean squares near 1. What is left of y is σ², and what is left of X
        shows in the variances of β.
        """
        variance, _, covariance = self.split(point.derived)
        loss = max([1.0, *(covariance.diagonal() * self.layout.size).tolist()]) / variance
        return not _EPSILON * loss > _MOST_NOISE

    def split(self, derived: Floats) -> tuple[Floats, Floats, Floats]:
        """σ², β and Cov(β) from `derived`, or their slopes from its slopes."""
        p = self.n_fixed
        covariance = derived[..., 1 + p :].reshape(*derived.shape[:-1], p, p)
        return derived[..., 0], derived[..., 1 : 1 + p], covariance

    def in_own_units(self, derived: Floats) -> tuple[Floats, Floats, Floats]:
        """σ², β and Cov(β) for the user's columns, from one `derived` or from rows of them."""
        (best, coefficients, covariance), convert = self.split(derived), self.to_coefficients
        return (
            (np.full_like(best, self.variance) if self.variance else best) * self.unit**2,
            self.least_squares + np.vecdot(coefficients[..., None, :], convert),
            convert @ covariance @ convert.T,
        )

    def fixed_variance(self, coefficients: Floats) -> Floats:
        """The variance of Xβ over the rows, with divisor n, for β or rows of β in own units."""
        if not self.n_fixed:
            return np.zeros(coefficients.shape[:-1])
        # Row by row, so that a replicate's rounding does not depend on how many there are.
        inverse = lapack.dtrtri(self.to_coefficients)[0] * self.unit
        own = np.vecdot(coefficients[..., None, :], inverse)
        spread = (self.mean_products - self._means * self._means[:, None])[:-1, :-1]
        return np.vecdot(np.vecdot(own[..., None, :], spread), own)

    def mean_z_products(self) -> list[Floats]:
        """Z′Z / n for each factor's scaled columns."""

        def total(level: int, block: Block, system: System) -> Floats:
            own = system.products(level)[0]
            return own.dot(block.counts[level]) if block.counts else np.add.reduce(own, axis=2)

        return [
            add_up(map(partial(total, level), self.blocks, self.systems)) / self.layout.size
            for level in range(len(self.random.sizes))
        ]

    def posteriors(self, point: Point) -> Iterator[tuple[Block, list[Floats], list[Floats]]]:
        """By block: each factor's modes of b, and their covariances given the parameters."""
        entries = point.x[point.x.size - self.random.n_parameters :]
        factors = self.random.flat(self.random.parameters(self.random.settled(entries)))
        best, coefficients, _ = self.split(point.derived)
        residual = np.append(-coefficients, 1.0) * self.unit
        scale, levels = -2.0 * (self.variance or best) * self.unit**2, range(len(self.random.sizes))
        for block, system in zip(self.blocks, self.systems, strict=True):
            sums = [np.einsum("c,qcj->qj", residual, system.products(k)[1]).ravel() for k in levels]
            flat = modes_of(system, factors, np.concatenate([np.empty(0), *sums]))
            modes = [effects_of(system.shapes, k, flat) for k in levels]
            system.factor_gradient(factors, np.zeros(system.gram.shape), np.zeros((0, 0, 0)))
            covariances = [scale * system.product_gradient(k) for k in levels]
            yield block, *as_effects(block.counts, modes, covariances)


@python_or_compiled
def modes_of(system: System, factors: Floats, sums: Floats) -> Floats:
    """The modes of b, given Z′r for the residuals r. Leaves `system` eliminated."""
    system.eliminate(factors)
    effects = scaled(system.shapes, factors, sums, TRANSPOSED)
    system.solve(factors, effects)
    return scaled(system.shapes, factors, effects, AS_IS)


class _Blocks:
    """Independent systems as one, as far as an evaluation needs: each level is a single group."""

    def __init__(self, systems: Sequence[System], sizes: Sequence[int]) -> None:
        self._systems, self.shapes = systems, shapes_of(sizes, [1] * len(sizes))

    def eliminate(self, factors: Floats) -> tuple[float, Floats]:
        parts = in_parallel(lambda system: system.eliminate(factors), self._systems)
        return sum(part[0] for part in parts), add_up(part[1] for part in parts)

    def factor_gradient(self, *arguments: Floats) -> Floats:
        def summed(system: System) -> Floats:
            return over_groups(system.shapes, system.factor_gradient(*arguments))

        return add_up(in_parallel(summed, self._systems))


class _Model(NamedTuple):
    """A `variance` of 0 stands for the best σ²."""

    system: System | _Blocks
    free: Ints
    df: float
    reml: bool
    one_row: bool
    variance: float
    constant: float


@python_or_compiled
def _fill_value(model: _Model, x: Floats, out: Floats) -> tuple[Floats, Floats]:
    """All of `out` but the gradient. Returns the factors, and the slope in C."""
    factors = factors_from(x, model.free, model.system.shapes[-1, FACTOR])
    log_determinant, border = model.system.eliminate(factors)
    value, border_slope = _profile(border, model.df, model.reml, model.variance, out[1 + x.size :])
    out[0] = value - log_determinant / 2 + model.constant
    return factors, border_slope


@Addressed
def _evaluate(model: _Model, x: Floats, out: Floats, _: None) -> None:
    system = model.system
    factors, border_slope = _fill_value(model, x, out)
    if out[0] > -math.inf:
        if model.one_row:
            border_slope = _as_one_row(border_slope)
        slopes = system.factor_gradient(factors, border_slope, np.zeros((0, 0, 0)))
        put_free(over_groups(system.shapes, slopes), model.free, out[: 1 + x.size])


@kernel
def _as_one_row(slope: Floats) -> Floats:
    row = np.zeros((1, len(slope)))
    for c in range(len(slope)):
        row[0, c] = slope[-1, c] / math.sqrt(-slope[-1, -1])
    return row


@kernel
def _profile(
    border: Floats, df: float, reml: bool, variance: float, derived: Floats
) -> tuple[float, Floats]:
    """The log-likelihood's part that depends on C, and its slope in C. Fills `derived`."""
    p = border.shape[0] - 1
    # T′CT = I, so T's last column is (-β, 1) / √rss and the others give the inverse of Cₓₓ.
    root, lengths = orthonormalise(border, 1e-15)
    slope = np.zeros((p + 1, p + 1))
    rss, value = lengths[p], 0.0
    for k in range(p + 1):
        if not lengths[k] > 0.0:
            return -math.inf, slope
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
    return value - 0.5 * (df * math.log(2 * math.pi * variance) + rss / variance), slope
