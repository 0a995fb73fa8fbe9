"""The likelihood of one block of rows, in a model that is not gaussian."""

import numpy as np

from tierfit.algebra.groups import codes_from, spread
from tierfit.algebra.levels import scaled
from tierfit.arrays import UNWEIGHTED, Codes, Floats
from tierfit.estimation.crossed_integral import CrossedIntegral
from tierfit.estimation.fixed_part import FixedPart, add_fixed_parts
from tierfit.estimation.integral import Integral
from tierfit.estimation.layout import Block, Layout
from tierfit.estimation.optimiser import Point
from tierfit.estimation.random_part import RandomPart
from tierfit.estimation.weighting import shrink_columns
from tierfit.families.kernels import FamilyKernel
from tierfit.families.kernels.thresholds import gap_scores, thresholds_around, thresholds_from_gaps
from tierfit.model.design import Design


class BlockLikelihood:
    """One block's share of the log-likelihood. `x` holds its rows of the scaled fixed columns."""

    def __init__(
        self,
        design: Design,
        family: FamilyKernel,
        layout: Layout,
        fixed: FixedPart,
        random: RandomPart,
        gaps: slice,
        block: Block,
        columns: Floats,
    ) -> None:
        """`gaps` says where the thresholds' log gaps stand among the parameters.

        `columns` has the random effects' columns, and then the predictors' fixed ones.
        """
        self.block = block
        self._family = family
        self._fixed = fixed
        self._random = random
        self._gaps = gaps if design.n_thresholds else None
        z, self.x = columns[: len(random.columns)], columns[len(random.columns) :]
        trials = design.outcome.trials
        self.trials = None if trials is None else layout.arrange(trials, block.rows)
        self._offsets = np.zeros((len(design.predictors), len(block.rows)))
        for row, predictor in zip(self._offsets, design.predictors, strict=True):
            if predictor.offset is not None:
                row += layout.arrange(predictor.offset, block.rows)
        # A shape that all rows share is worked out for one of them.
        shapes = design.predictors[self._family.n_predictors :]
        shared = all(shape.is_constant for shape in shapes)
        self._shape_rows = slice(1 if shared else None)

        values = layout.arrange(design.outcome.values, block.rows)
        self.data = self._family.encode(values, self.trials)
        self._categories = values.astype(np.intp) if self._gaps else None
        self.weights = UNWEIGHTED
        if layout.weights:
            self.weights = layout.arrange(layout.weights.rows, block.rows)
            widths = [q // random.n_predictors for q in random.sizes]
            shrink_columns(block, block.rows, widths, columns)
        system = block.system(random.sizes, 0)
        integral = Integral if design.nested else CrossedIntegral
        self.integral = integral(
            self._family.rows(self.data, self.weights),
            block.with_columns(system, z, design.effect_predictors(layout.groupings)),
            system,
            self.x,
            self._fixed.spans,
            self._offsets[: self._family.n_predictors],
            random.all_free,
        )

    def set_outcome(self, values: Floats) -> None:
        """Take other outcomes for the block's rows."""
        np.copyto(self.data, self._family.encode(values, self.trials))
        if self._gaps:
            self._categories = values.astype(np.intp)

    def shapes(self, x: Floats) -> Floats:
        """Return the rows' shapes at these parameters, as `FamilyKernel.set_shapes` takes them."""
        if self._categories is not None:
            return thresholds_around(thresholds_from_gaps(x[self._gaps])[0], self._categories)
        fixed, rows = self._fixed, self._shape_rows
        return np.array(
            [
                x[fixed.places[k]].dot(fixed.columns_of(k, self.x)[:, rows])
                + self._offsets[k, rows]
                for k in range(self._family.n_predictors, len(fixed.places))
            ]
        )

    def set_shapes(self, x: Floats) -> None:
        """Give the rows the shapes that they have at these parameters, if the family has any."""
        if self._family.n_shapes:
            self._family.set_shapes(self.shapes(x), self.data)

    def evaluate(self, x: Floats) -> Point:
        """Return the block's log-likelihood and its gradient."""
        self._last_x = x
        self.set_shapes(x)
        point = self.integral.evaluate(x)
        if self._gaps:
            point.gradient[self._gaps] = self._gap_scores(0, 1)[:, 0]
        return point

    def _gap_scores(self, units: Codes | int, n_units: int) -> Floats:
        assert self._categories is not None
        in_thresholds = self.integral.model.scores[1:]
        return gap_scores(self._last_x[self._gaps], self._categories, in_thresholds, units, n_units)

    def latent(self, x: Floats) -> Floats:
        """Return Xβ + Zb at the modes of the last evaluation, of shape (M, n_rows)."""
        model = self.integral.model
        eta = np.zeros(model.offset.shape)
        add_fixed_parts(x, model.x, model.spans, eta)
        modes = scaled(model.groups.shapes, self._random.flat(x), model.effects, False)
        spread(model.groups, 0, modes, eta)
        return eta

    def unit_scores(self, *, ones: bool = False) -> Floats:
        """Return the last gradient split by top-level group, or by row in a single-level model.

        The shape is (n_parameters, n_units). With `ones`, a row of ones is added.
        """
        model, bounds = self.integral.model, self.block.top_bounds()
        starts = bounds[:-1].astype(np.intp)
        scores = [
            np.add.reduceat(self._fixed.columns_of(k, self.x) * model.scores[k], starts, 1)
            for k in range(len(model.spans))
        ]
        if self._gaps:
            scores.append(self._gap_scores(codes_from(bounds), starts.size))
        scores += self.block.factor_scores(model.system, self._random.free, model.gradient_shares)
        if ones:
            scores.append(np.ones((1, starts.size)))
        return np.concatenate(scores)
