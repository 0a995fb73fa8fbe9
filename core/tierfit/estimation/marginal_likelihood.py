"""The likelihood of a model that is not gaussian, summed over independent blocks of rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tierfit.algebra.columns import ColumnReader
from tierfit.algebra.levels import effects_of, scaled
from tierfit.arrays import Floats, add_up
from tierfit.estimation.basis import side_by_side
from tierfit.estimation.block_likelihood import BlockLikelihood
from tierfit.estimation.fixed_part import FixedPart
from tierfit.estimation.layout import Block, Layout
from tierfit.estimation.optimiser import CompiledObjective, Objective, Point
from tierfit.estimation.parameters import COEFFICIENTS, FACTORS, THRESHOLDS, Blocks
from tierfit.estimation.random_part import RandomPart
from tierfit.estimation.weighting import as_effects, z_products
from tierfit.families.kernels import kernel_of
from tierfit.model.design import INTERCEPT, Design
from tierfit.runtime import in_parallel

# A block, which one thread works on, has about this many rows.
_BLOCK_ROWS = 4000


class MarginalLikelihood(Objective):
    """An `Objective` in each predictor's β in turn, the thresholds' log gaps, and Λ's entries."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.family = kernel_of(design)
        self.layout = Layout(design)
        self.fixed = FixedPart(design.predictors, design.n_obs)
        self.random = RandomPart(self.layout.groupings, design.n_obs, design.n_mean_predictors)
        self.blocks = self._parameter_blocks()
        self.n_bounded = self.random.n_parameters
        self.roots = [self.blocks[FACTORS].start + k for k in self.random.diagonal]
        self._points = 1
        reader = ColumnReader([*self.random.columns, *self.fixed.columns])
        centres, transform = side_by_side([*self.random.bases, *self.fixed.column_bases])

        def read(block: Block) -> BlockLikelihood:
            columns = reader.read(centres, transform, self.layout.order, block.rows)
            gaps = self.blocks[THRESHOLDS]
            return BlockLikelihood(
                design, self.family, self.layout, self.fixed, self.random, gaps, block, columns
            )

        self.by_block = in_parallel(read, self.layout.blocks(design.n_obs // _BLOCK_ROWS))

    def _parameter_blocks(self) -> Blocks:
        design = self.design
        widths = [len(basis.kept) for basis in self.fixed.bases]
        sizes = {COEFFICIENTS: sum(widths[: design.n_mean_predictors])}
        for position in range(design.n_mean_predictors, len(widths)):
            sizes[design.predictors[position].name] = widths[position]
        sizes[THRESHOLDS] = max(design.n_thresholds - 1, 0)
        sizes[FACTORS] = self.random.n_parameters
        return Blocks(sizes)

    @property
    def points(self) -> int:
        """The number of nodes a dimension."""
        return self._points

    @points.setter
    def points(self, points: int) -> None:
        if points != self._points:
            self._points = points
            for share in self.by_block:
                share.integral.use_points(points)

    def set_outcome(self, values: Floats) -> None:
        """Take another outcome, and forget the modes."""
        for share in self.by_block:
            share.set_outcome(self.layout.arrange(values, share.block.rows))
        self._forget_modes()
        self.design = replace(self.design, outcome=replace(self.design.outcome, values=values))

    def _forget_modes(self) -> None:
        for share in self.by_block:
            share.integral.forget_modes()

    def evaluate(self, x: Floats) -> Point:
        if len(self.by_block) == 1:
            return self.by_block[0].evaluate(x)
        total, *rest = in_parallel(lambda share: share.evaluate(x), self.by_block)
        for point in rest:
            total = Point(
                x, total.value + point.value, total.gradient + point.gradient, total.derived
            )
        return total

    def compiled(self) -> CompiledObjective | None:
        # Python adds up the blocks, and sets the rows' shapes.
        if len(self.by_block) > 1 or self.family.n_shapes:
            return None
        return self.by_block[0].integral.compiled()

    def difference_steps(self, x: Floats) -> Floats:
        return np.full(x.size, 2e-5)

    def fixed_variance(self, x: Floats) -> float:
        """Return the variance of the first predictor's Xβ over the rows, with divisor n."""
        coefficients = x[self.fixed.places[0]]
        total = squares = 0.0
        # Beside an intercept the columns are nearly centred, so without it no digits are lost.
        skip = int(INTERCEPT in self.design.fixed.names[:1])
        for share in self.by_block:
            values = coefficients[skip:].dot(self.fixed.columns_of(0, share.x)[skip:])
            weighted = values * share.weights if share.weights.size else values
            total, squares = total + np.add.reduce(weighted), squares + weighted.dot(values)
        return float(squares - total**2 / self.layout.size) / self.layout.size

    def mean_z_products(self) -> list[Floats]:
        """Return Z′Z / n for each factor's scaled columns."""
        sums = (
            z_products(share.block, self.random.sizes, share.integral.model.groups.z, share.weights)
            for share in self.by_block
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
        """Return Xβ + Zb at the modes, of shape (M, n_rows) for each block."""
        self._find_modes(x)
        return in_parallel(lambda share: share.latent(x), self.by_block)

    def posteriors(self, point: Point) -> Iterator[tuple[Block, list[Floats], list[Floats]]]:
        """Yield each block with each factor's modes of b, and the inverse curvature there."""
        entries = self.random.parameters(self.random.settled(point.x[self.blocks[FACTORS]]))
        self._forget_modes()  # or their last digits would depend on what was asked before
        x = point.x.copy()
        x[self.blocks[FACTORS]] = entries
        self._find_modes(x)
        factors, levels = self.random.flat(entries), range(len(self.random.sizes))
        for share in self.by_block:
            model = share.integral.model
            modes = scaled(model.groups.shapes, factors, model.effects, False)
            yield (
                share.block,
                *as_effects(
                    share.block.counts,
                    [effects_of(model.groups.shapes, k, modes) for k in levels],
                    [-2.0 * model.system.product_gradient(k) for k in levels],
                ),
            )

    def score_products(self) -> Floats:
        """Return Σ ss′ over the independent units' centred scores s, at the last point."""

        def sums(share: BlockLikelihood) -> Floats:
            scores = share.unit_scores(ones=True)
            return scores.dot(scores.T)

        products = add_up(in_parallel(sums, self.by_block))
        total = products[-1, :-1]
        return products[:-1, :-1] - total[:, None] * (total / products[-1, -1])
