"""The likelihood of a model that is not gaussian, summed over independent blocks of rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from tierfit.algebra.columns import ColumnReader
from tierfit.algebra.groups import codes_from, spread
from tierfit.algebra.levels import effects_of, scaled
from tierfit.arrays import UNWEIGHTED, Codes, Floats, add_up
from tierfit.estimation.basis import find_basis, side_by_side
from tierfit.estimation.integral import Integral
from tierfit.estimation.layout import Block, Layout
from tierfit.estimation.optimiser import Objective, Point
from tierfit.estimation.random_part import RandomPart
from tierfit.estimation.weighting import as_effects, shrink_columns, z_products
from tierfit.families.kernels import kernel_of
from tierfit.model.design import INTERCEPT, Design
from tierfit.runtime import in_parallel

_BLOCK_ROWS = 4000
# Rows times nodes up to which a whole search may run between two checkpoints.
_SHORT_SEARCH = 3e5


class MarginalLikelihood(Objective):
    """An `Objective` in β (scaled columns, predictor by predictor), the shapes and Λ's entries."""

    def __init__(self, design: Design) -> None:
        self.design, self.family, self._points = design, kernel_of(design), 1
        m = self.family.n_predictors
        self.layout = Layout(design)
        self.random = RandomPart(self.layout.groupings, design.n_obs, m)
        self.basis = find_basis(design.fixed.values, design.n_obs)
        self.n_fixed = m * len(self.basis.kept)
        self.n_not_random = self.n_fixed + self.family.n_shapes
        self.n_bounded = self.random.n_parameters
        self.roots = [self.n_not_random + k for k in self.random.diagonal]
        reader = ColumnReader([*self.random.columns, *design.fixed.values])
        centres, transform = side_by_side([*self.random.bases, self.basis])
        self.parts = in_parallel(
            lambda block: Part(
                self, block, reader.read(centres, transform, self.layout.order, block.rows)
            ),
            self.layout.blocks(design.n_obs // _BLOCK_ROWS),
        )
        self._offer_compiled()

    @property
    def points(self) -> int:
        """The number of nodes a dimension."""
        return self._points

    @points.setter
    def points(self, points: int) -> None:
        if points != self._points:
            self._points = points
            for part in self.parts:
                part.integral.use_points(points)
            self._offer_compiled()

    def _offer_compiled(self) -> None:
        integral = self.parts[0].integral
        simple = len(self.parts) == 1 and not self.family.n_row_shapes
        self.compiled = integral.compiled if simple and integral.work < _SHORT_SEARCH else None

    def set_outcome(self, values: Floats) -> None:
        """Take another outcome, and forget the modes."""
        for part in self.parts:
            rows = self.layout.arrange(values, part.block.rows)
            np.copyto(part.data, self.family.encode(rows, part.trials))
        self._forget_modes()
        self.design = replace(self.design, outcome=replace(self.design.outcome, values=values))

    def _forget_modes(self) -> None:
        for part in self.parts:
            part.integral.model.effects.fill(0.0)

    def split(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """β of shape (M, p), the shape parameters, and Λ's entries."""
        coefficients = x[: self.n_fixed].reshape(self.family.n_predictors, -1)
        return coefficients, x[self.n_fixed : self.n_not_random], x[self.n_not_random :]

    def evaluate(self, x: Floats) -> Point:
        point, *rest = in_parallel(lambda part: part.evaluate(x), self.parts)
        for other in rest:
            point = Point(x, point.value + other.value, point.gradient + other.gradient, point[3])
        return point

    def difference_steps(self, x: Floats) -> Floats:
        return np.full(x.size, 2e-5)

    def fixed_variance(self, coefficients: Floats) -> float:
        """The variance of the first predictor's Xβ over the rows, with divisor n."""
        total = squares = 0.0
        # Beside an intercept the columns are nearly centred, so without it no digits are lost.
        skip = int(INTERCEPT in self.design.fixed.names[:1])
        for part in self.parts:
            values = coefficients[0, skip:].dot(part.x[skip:])
            weighted = values * part.weights if part.weights.size else values
            total, squares = total + np.add.reduce(weighted), squares + weighted.dot(values)
        return float(squares - total**2 / self.layout.size) / self.layout.size

    def mean_z_products(self) -> list[Floats]:
        """Z′Z / n for each factor's scaled columns."""
        sums = (
            z_products(part.block, self.random.sizes, part.integral.model.groups.z, part.weights)
            for part in self.parts
        )
        products, blocks, at = add_up(sums) / self.layout.size, [], 0
        for q in self.random.sizes:
            blocks.append(products[at : at + q, at : at + q])
            at += q
        return blocks

    def _find_modes(self, x: Floats) -> None:
        points, self.points = self.points, 1
        self.evaluate(x)
        self.points = points

    def latent(self, x: Floats) -> list[Floats]:
        """Xβ + Zb at the modes, by block."""
        self._find_modes(x)
        return in_parallel(lambda part: part.latent(x), self.parts)

    def posteriors(self, point: Point) -> Iterator[tuple[Block, list[Floats], list[Floats]]]:
        """By block: each factor's modes of b, and the inverse curvature there."""
        entries = self.random.parameters(self.random.settled(self.split(point.x)[2]))
        self._forget_modes()  # or their last digits would depend on what was asked before
        self._find_modes(np.concatenate([point.x[: self.n_not_random], entries]))
        factors, levels = self.random.flat(entries), range(len(self.random.sizes))
        for part in self.parts:
            model = part.integral.model
            modes = scaled(model.groups.shapes, factors, model.effects, False)
            yield (
                part.block,
                *as_effects(
                    part.block.counts,
                    [effects_of(model.groups.shapes, k, modes) for k in levels],
                    [-2.0 * model.system.product_gradient(k) for k in levels],
                ),
            )

    def score_products(self) -> Floats:
        """Σ ss′ over the independent units' centred scores s, at the last point evaluated."""

        def sums(part: Part) -> Floats:
            scores = part.unit_scores(ones=True)
            return scores.dot(scores.T)

        products = add_up(in_parallel(sums, self.parts))
        total = products[-1, :-1]
        return products[:-1, :-1] - total[:, None] * (total / products[-1, -1])


class Part:
    """One block's rows, in the scaled columns."""

    def __init__(self, likelihood: MarginalLikelihood, block: Block, rows: Floats) -> None:
        design, layout, random = likelihood.design, likelihood.layout, likelihood.random
        self.block, self._family, self._random = block, likelihood.family, random
        self._shape_entries = slice(likelihood.n_fixed, likelihood.n_not_random)
        m = self._family.n_predictors
        self.x = rows[len(random.columns) :]
        self.trials, self.offset = (
            None if column is None else layout.arrange(column, block.rows)
            for column in (design.outcome.trials, design.offset)
        )
        self.data = self._family.encode(
            layout.arrange(design.outcome.values, block.rows), self.trials
        )
        offset = np.zeros((m, len(block.rows)))
        if self.offset is not None:
            offset += self.offset
        self.weights = UNWEIGHTED
        if layout.weights:
            self.weights = layout.arrange(layout.weights.rows, block.rows)
            shrink_columns(block, block.rows, [q // m for q in random.sizes], rows)
        system = block.system(random.sizes, 0)
        groups = block.with_columns(system, rows[: len(random.columns)], m)
        outcomes = self._family.rows(self.data, self.weights)
        self.integral = Integral(outcomes, groups, system, self.x, offset, random.all_free)

    def evaluate(self, x: Floats) -> Point:
        self._shapes = shapes = x[self._shape_entries]
        self._family.set_shapes(shapes, self.data)
        point = self.integral.evaluate(x)
        if shapes.size:
            point.gradient[self._shape_entries] = self._shape_scores(self._one_unit, 1)[:, 0]
        return point

    @cached_property
    def _one_unit(self) -> Codes:
        return np.zeros(len(self.block.rows), np.uint32)

    def _shape_scores(self, units: Codes, n_units: int) -> Floats:
        row_scores = self.integral.model.scores[self._family.n_predictors :]
        return self._family.shape_scores(self._shapes, self.data, row_scores, units, n_units)

    def latent(self, x: Floats) -> Floats:
        """Xβ + Zb at the modes of the last evaluation, of shape (M, n_rows)."""
        model = self.integral.model
        eta = x[: self._shape_entries.start].reshape(len(model.offset), -1).dot(self.x)
        modes = scaled(model.groups.shapes, self._random.flat(x), model.effects, False)
        spread(model.groups, 0, modes, eta)
        return eta

    def unit_scores(self, *, ones: bool = False) -> Floats:
        """The last gradient split by top-level group, or by row in a single-level model.

        With `ones`, a row of ones is added.
        """
        model, m, bounds = self.integral.model, self._family.n_predictors, self.block.top_bounds()
        starts = bounds[:-1].astype(np.intp)
        parts = [np.add.reduceat(self.x * scores, starts, 1) for scores in model.scores[:m]]
        if self._family.n_shapes:
            parts.append(self._shape_scores(codes_from(bounds), starts.size))
        parts += self.block.factor_scores(model.system, self._random.free, model.slopes)
        return np.concatenate([*parts, np.ones((int(ones), starts.size))])
