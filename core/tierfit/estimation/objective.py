"""A fitted model's likelihood, for an analysis that needs to evaluate it.

A likelihood evaluates into buffers, so estimates hold none, and each analysis builds its own.
"""

import math
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np

from tierfit.algebra.levels import over_groups
from tierfit.arrays import Floats, add_up
from tierfit.estimation.effects import effects_at, linear_predictor
from tierfit.estimation.estimates import Estimates, GroupEffects
from tierfit.estimation.linear import coefficient_transform, linear_likelihood
from tierfit.estimation.linear_likelihood import LinearLikelihood
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.optimiser import Objective, Point, examine
from tierfit.estimation.parameters import (
    COEFFICIENTS,
    FACTORS,
    LOG_VARIANCE,
    Blocks,
    FactorTransform,
    ParameterVector,
)
from tierfit.estimation.residual_structure import residual_likelihood
from tierfit.model.design import Design


def objective_of(design: Design, estimates: Estimates) -> "FittedObjective":
    """Return a new objective for the model with these estimates. One thread may use it."""
    if design.family.is_linear:
        return LinearObjective(design, estimates)
    return MarginalObjective(design, estimates)


def group_effects(design: Design, estimates: Estimates) -> list[GroupEffects]:
    """Return each grouping's conditional modes and their covariances, in the design's order.

    A grouping's effects are in the order of its reported covariance matrix.
    """
    if not design.groupings:
        return []
    return estimates.modes.get(lambda: objective_of(design, estimates).find_effects())


class FittedObjective(Objective):
    """The log-likelihood of a fitted model in all its parameters. No row is read before use."""

    def __init__(self, design: Design, estimates: Estimates) -> None:
        self.design = design
        self.estimates = estimates

    @abstractmethod
    def maximum(self) -> tuple[Point, ParameterVector]:
        """Return the point at the estimates, and the vector that says what `evaluate` takes.

        The vector's covariance is the inverse information.
        """

    @abstractmethod
    def find_effects(self) -> list[GroupEffects]:
        """Search for what `group_effects` returns and keeps."""

    @abstractmethod
    def linear_predictor(self, *, roughly: bool = False) -> Floats:
        """Return Xβ + Zb at the modes, without the offset, of shape (M, n_obs).

        With `roughly`, the modes of the last evaluation will do, wherever that was.
        """


class MarginalObjective(FittedObjective):
    """That of a model that is not linear, in the vector of `estimates.parameters`.

    A fit that has just been made can pass its `likelihood` on, which spares reading the rows.
    """

    def __init__(
        self, design: Design, estimates: Estimates, likelihood: MarginalLikelihood | None = None
    ) -> None:
        super().__init__(design, estimates)
        self._likelihood = likelihood

    @property
    def likelihood(self) -> MarginalLikelihood:
        """The likelihood with the fit's quadrature points."""
        if self._likelihood is None:
            assert self.estimates.method not in ("mql", "pql"), "quasi-likelihood has none"
            self._likelihood = MarginalLikelihood(self.design)
            self._likelihood.points = self.estimates.quadrature_points or 1
            # A search for the modes starts from the last one, and finite differences magnify its
            # tolerance. So every analysis starts from the modes at the maximum.
            self._likelihood.latent(self.estimates.restart().point.x)
        return self._likelihood

    def evaluate(self, x: Floats) -> Point:
        return self.likelihood.evaluate(x)

    def difference_steps(self, x: Floats) -> Floats:
        return self.likelihood.difference_steps(x)

    def maximum(self) -> tuple[Point, ParameterVector]:
        optimum = self.estimates.restart()
        parameters = replace(self.estimates.parameters, covariance=optimum.covariance)
        return self.evaluate(optimum.point.x), parameters

    def find_effects(self) -> list[GroupEffects]:
        # The modes need no quadrature, so this likelihood is quicker to build than the usual one.
        likelihood = MarginalLikelihood(self.design)
        return effects_at(self.design, likelihood, self.estimates.restart().point)

    def linear_predictor(self, *, roughly: bool = False) -> Floats:
        likelihood = self.likelihood
        x = self.estimates.parameters.values.copy()
        by_block = (
            [share.latent(x) for share in likelihood.by_block] if roughly else likelihood.latent(x)
        )
        in_layout = by_block[0] if len(by_block) == 1 else np.hstack(by_block)
        if not likelihood.layout.order.size:
            return in_layout
        eta = np.empty(in_layout.shape)
        for row, values in zip(eta, in_layout, strict=True):
            row[likelihood.layout.order] = values
        return eta


class LinearObjective(FittedObjective):
    """That of a linear model. `evaluate` takes the scaled β, log σ² and the entries of σΛ.

    Unlike Λ, σΛ does not move with σ², which keeps a profile's ridges straight. Only a fit by ML
    without weights or a residual structure can be evaluated so.
    """

    @cached_property
    def likelihood(self) -> LinearLikelihood:
        """The likelihood in the search's own parameters, with β and σ² at their best."""
        if self.design.residuals:
            return residual_likelihood(self.design)
        return linear_likelihood(self.design)

    @cached_property
    def _blocks(self) -> Blocks:
        assert self.estimates.method == "ml" and not self.design.spec.extensions
        likelihood = self.likelihood
        n_entries = likelihood.random.n_parameters
        return Blocks({COEFFICIENTS: likelihood.n_fixed, LOG_VARIANCE: 1, FACTORS: n_entries})

    def _profiled_point(self) -> Point:
        """Evaluated anew, because fits that share a pass over the rows scale y in another way."""
        return self.likelihood.evaluate(self.estimates.restart().point.x)

    def _sigma(self, x: Floats) -> float:
        """σ of the scaled outcome."""
        (log_variance,) = x[self._blocks[LOG_VARIANCE]]
        return np.exp(log_variance / 2) / self.likelihood.scaling.unit

    def evaluate(self, x: Floats) -> Point:
        """Return the log-likelihood, less a constant, and its gradient.

        With r = (-β, 1) / σ, and H and C as in `linear_likelihood`,

            l = -½ log |H| - ½ r′Cr - n log σ

        The derivative in β is the first p entries of Cr / σ. A system gives the derivative D in Λ
        from that in C, which is -½ rr′. As Λ is the entries of σΛ over σ, the derivative in those
        is D / σ, and that in log σ² is ½ (r′Cr - n - D·Λ).
        """
        likelihood, blocks = self.likelihood, self._blocks
        random, n_rows = likelihood.random, likelihood.layout.n_rows
        sigma = self._sigma(x)
        entries = x[blocks[FACTORS]] / sigma
        factors = random.flat(entries)
        residual = np.append(-x[blocks[COEFFICIENTS]], 1.0) / sigma
        products_gradient = -0.5 * np.outer(residual, residual)

        log_determinant = 0.0
        products, factor_gradients = [], []
        for system in likelihood.products.systems:
            system_determinant, schur_complement = system.eliminate(factors)
            log_determinant += system_determinant
            products.append(schur_complement @ residual)
            by_group = system.factor_gradient(factors, products_gradient, np.zeros((0, 0, 0)))
            factor_gradients.append(over_groups(system.shapes, by_group).take(random.all_free))
        with_residual = add_up(products)
        factor_gradient = add_up(factor_gradients)
        squares = float(with_residual @ residual)

        value = float(-0.5 * (log_determinant + squares) - n_rows * np.log(sigma))
        gradient = np.empty(x.size)
        gradient[blocks[COEFFICIENTS]] = with_residual[:-1] / sigma
        gradient[blocks[LOG_VARIANCE]] = 0.5 * (squares - n_rows - factor_gradient @ entries)
        gradient[blocks[FACTORS]] = factor_gradient / sigma
        return Point(x, value if math.isfinite(value) else -math.inf, gradient, np.empty(0))

    def difference_steps(self, x: Floats) -> Floats:
        blocks, sigma = self._blocks, self._sigma(x)
        relative_steps = self.likelihood.difference_steps(x[blocks[FACTORS]] / sigma)
        steps = np.empty(x.size)
        steps[blocks[COEFFICIENTS]] = 1e-5 * sigma
        steps[blocks[LOG_VARIANCE]] = 2e-6
        steps[blocks[FACTORS]] = sigma * relative_steps
        return steps

    def maximum(self) -> tuple[Point, ParameterVector]:
        likelihood, blocks = self.likelihood, self._blocks
        profiled = self._profiled_point()
        variance, coefficients, _ = likelihood.split(profiled.derived)
        x = np.empty(blocks.size)
        x[blocks[COEFFICIENTS]] = coefficients
        x[blocks[LOG_VARIANCE]] = math.log(variance * likelihood.scaling.unit**2)
        x[blocks[FACTORS]] = math.sqrt(variance) * profiled.x
        point = self.evaluate(x)
        return point, ParameterVector(
            blocks,
            x,
            examine(self, point)[0].covariance,
            coefficient_transform(likelihood, blocks),
            FactorTransform(blocks[FACTORS], likelihood.random, unit=likelihood.scaling.unit),
        )

    def find_effects(self) -> list[GroupEffects]:
        return effects_at(self.design, self.likelihood, self._profiled_point())

    def linear_predictor(self, *, roughly: bool = False) -> Floats:
        design = replace(self.design, offset=None)
        return linear_predictor(design, self.estimates, group_effects(self.design, self.estimates))
