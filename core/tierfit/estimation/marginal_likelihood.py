"""The likelihood of a model that is not gaussian, summed over independent blocks of rows."""

import math
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from tierfit.algebra.columns import ColumnReader
from tierfit.algebra.rows import Level, codes_from
from tierfit.arrays import Codes, Floats, add_up
from tierfit.estimation.basis import find_basis, side_by_side
from tierfit.estimation.integral import Integral, NoModeError, Terms
from tierfit.estimation.layout import Block, Layout
from tierfit.estimation.optimiser import Point
from tierfit.estimation.random_part import RandomPart
from tierfit.families import family_of
from tierfit.model.design import Design
from tierfit.runtime import in_parallel

_BLOCK_ROWS = 12_000
_NOTHING = np.empty(0)


class MarginalLikelihood:
    """An `Objective` in β (scaled columns, predictor by predictor), the shapes and Λ's entries.

    `points` is the number of nodes a dimension.
    """

    def __init__(self, design: Design) -> None:
        self.design, self.family, self.points = design, family_of(design), 1
        m = self.family.n_predictors
        self.layout = Layout(design, m)
        self.random = RandomPart(self.layout.groupings, design.n_obs, m)
        self.basis = find_basis(design.fixed.values, design.n_obs)
        self.n_fixed = m * len(self.basis.kept)
        self.n_not_random = self.n_fixed + self.family.n_shapes
        reader = ColumnReader([*self.random.columns, *design.fixed.values])
        centres, transform = side_by_side([*self.random.bases, self.basis])
        self.parts = in_parallel(
            lambda block: Part(
                self, block, reader.read(centres, transform, self.layout.order, block.rows)
            ),
            self.layout.blocks(design.n_obs // _BLOCK_ROWS),
        )

    def split(self, x: Floats) -> tuple[Floats, Floats, list[Floats]]:
        """β of shape (M, p), the shape parameters, and each Λ."""
        coefficients = x[: self.n_fixed].reshape(self.family.n_predictors, -1)
        factors = self.random.factors(x[self.n_not_random :])
        return coefficients, x[self.n_fixed : self.n_not_random], factors

    def evaluate(self, x: Floats) -> Point:
        parameters = self.split(x)
        try:
            (value, gradient), *rest = in_parallel(
                lambda part: part.evaluate(*parameters, self.points), self.parts
            )
        except NoModeError:
            value, gradient, rest = -math.inf, np.full(x.size, np.nan), []
        for more, slopes in rest:
            value, gradient = value + more, gradient + slopes
        return Point(x, value if math.isfinite(value) else -math.inf, gradient, _NOTHING)

    def difference_steps(self, x: Floats) -> Floats:
        return np.full(x.size, 2e-5)

    def fixed_variance(self, coefficients: Floats) -> float:
        """The variance of the first predictor's Xβ over the rows, with divisor n."""
        values = np.concatenate([np.dot(coefficients[0], part.x) for part in self.parts])
        values -= np.add.reduce(values) / values.size
        return float(values @ values) / values.size

    def mean_z_products(self) -> list[Floats]:
        """Z′Z / n for each factor's scaled columns."""
        return [
            add_up(np.dot(level.z, level.z.T) for level in levels) / self.layout.n_rows
            for levels in zip(*(part.levels for part in self.parts), strict=True)
        ]

    def posteriors(self, point: Point) -> Iterator[tuple[Block, list[Floats], list[Floats]]]:
        """By block: each factor's modes of b, and the inverse curvature there."""
        coefficients, shapes, _ = self.split(point.x)
        factors = self.random.settled(point.x[self.n_not_random :])
        for part in self.parts:
            part.evaluate(coefficients, shapes, factors, 1)
            mode = part.integral.mode
            modes = [f @ effects for f, effects in zip(factors, mode.effects, strict=True)]
            yield part.block, modes, [-2.0 * mode.system.group_slopes(k) for k in range(len(modes))]

    def score_products(self) -> Floats:
        """Σ ss′ over the independent units' centred scores s, at the last point evaluated."""

        def sums(part: Part) -> tuple[Floats, Floats, int]:
            scores = part.unit_scores()
            return scores @ scores.T, np.add.reduce(scores, axis=1), scores.shape[1]

        products, total, count = map(sum, zip(*in_parallel(sums, self.parts), strict=True))
        return products - np.multiply.outer(total, total / count)


class Part:
    """One block's rows, in the scaled columns."""

    def __init__(self, likelihood: MarginalLikelihood, block: Block, rows: Floats) -> None:
        design, layout, random = likelihood.design, likelihood.layout, likelihood.random
        self.block, self._family, self._random = block, likelihood.family, random
        m = self._family.n_predictors
        self.x = rows[len(random.columns) :]
        values, trials, self.offset = (
            None if column is None else layout.arrange(column, block.rows)
            for column in (design.outcome.values, design.outcome.trials, design.offset)
        )
        assert values is not None
        self.data = self._family.encode(values, trials)

        z = rows[: len(random.columns)]
        z = z if m == 1 else np.repeat(z, m, axis=0)
        predictors = np.arange(len(z), dtype=np.uint32) % np.uint32(m)
        ends = [0, *accumulate(random.sizes)]
        self.levels = [
            Level(
                z[ends[k] : ends[k + 1]],
                predictors[ends[k] : ends[k + 1]],
                codes_from(bounds) if bounds.size else block.codes[k],
                bounds,
                block.groups[k].size,
            )
            for k, bounds in enumerate(block.bounds)
        ]
        system = block.system(random.sizes, 0)
        self.integral = Integral(self._family, self.data, self.levels, z, predictors, system)
        self._one_unit = np.zeros(len(block.rows), np.uint32)

    def fixed_part(self, coefficients: Floats) -> Floats:
        base = np.dot(coefficients, self.x)
        if self.offset is not None:
            base += self.offset
        return base

    def scoring_sums(self, coefficients: Floats, shapes: Floats) -> Floats:
        """Without random effects: the log-likelihood, W's summed diagonal, and X′ ∂l/∂η."""
        family, m = self._family, len(coefficients)
        family.set_shapes(shapes, self.data)
        fields = self.integral.mode.fields
        family.kernel(self.data, self.fixed_part(coefficients)[None], fields[None])
        first_weight = 1 + m + family.n_row_shapes
        totals = np.add.reduce(fields[: first_weight + m * m], axis=1)
        gradient = np.dot(fields[1 : 1 + m], self.x.T).ravel()
        return np.concatenate([totals[:1], totals[first_weight :: m + 1], gradient])

    def evaluate(
        self, coefficients: Floats, shapes: Floats, factors: list[Floats], points: int
    ) -> tuple[float, Floats]:
        self._family.set_shapes(shapes, self.data)
        terms = self.integral.evaluate(self.fixed_part(coefficients), factors, points)
        self._shapes, self._terms = shapes, terms
        m = len(coefficients)
        parts = [np.dot(terms.scores[:m], self.x.T).ravel()]
        if shapes.size:
            parts.append(self._shape_scores(terms, self._one_unit, 1)[:, 0])
        for slope, free in zip(terms.factor_slopes, self._random.free, strict=True):
            parts.append(np.add.reduce(slope, axis=2).take(free))
        return float(np.add.reduce(terms.values)), np.concatenate(parts)

    def _shape_scores(self, terms: Terms, units: Codes, n_units: int) -> Floats:
        row_scores = terms.scores[self._family.n_predictors :]
        return self._family.shape_scores(self._shapes, self.data, row_scores, units, n_units)

    def unit_scores(self) -> Floats:
        """The last gradient split by top-level group, or by row in a single-level model."""
        terms, n_rows = self._terms, self.x.shape[1]
        bounds = self.levels[-1].bounds if self.levels else np.arange(n_rows + 1, dtype=np.uint32)
        units, n_units = codes_from(bounds), bounds.size - 1
        fixed = Level(self.x, np.zeros(len(self.x), np.uint32), units, bounds, n_units)
        parts = [fixed.collect(terms.scores[m : m + 1]) for m in range(self._family.n_predictors)]
        parts.append(self._shape_scores(terms, units, n_units))
        for level, slope, free in zip(
            self.levels, terms.factor_slopes, self._random.free, strict=True
        ):
            by_group = slope.reshape(-1, level.n_groups)[free]
            parts.append(np.add.reduceat(by_group, np.searchsorted(level.bounds, bounds[:-1]), 1))
        return np.concatenate(parts)
