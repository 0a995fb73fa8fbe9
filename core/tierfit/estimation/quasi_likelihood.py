"""First-order marginal and penalised quasi-likelihood, as repeated weighted linear fits.

Each round expands the outcome around η, to z = η + (y - μ) / μ′ with weights μ′² / Var(y), and
fits z with the scale fixed at 1. MQL takes η from the fixed part alone; PQL adds the modes.
"""

from dataclasses import replace

import numpy as np

from tierfit.algebra.groups import collect, spread
from tierfit.algebra.levels import scaled
from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.estimation.cross_products import fill_systems, reduce_rows
from tierfit.estimation.effects import effects_at, linear_predictor
from tierfit.estimation.estimates import Estimates, Modes
from tierfit.estimation.linear import first_linear_covariance, linear_estimates, start_factors
from tierfit.estimation.linear_likelihood import LinearLikelihood
from tierfit.estimation.marginal import fit_marginal
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.optimiser import NEAR, Optimum, Point, climb, maximise
from tierfit.estimation.scaled_rows import ScaledRows
from tierfit.families.kernels import kernel_of
from tierfit.families.kernels.fields import fill_fields, new_fields
from tierfit.model.design import Design
from tierfit.result import Note
from tierfit.runtime import in_parallel

_ROUNDS = 200
_CHANGE = 1e-6
# Keeps the working response finite in rows that are predicted with near certainty.
_LEAST_WEIGHT = 1e-10
# A row with less weight is so far out that its η may go on moving.
_CERTAIN = 1e-6

_BIASED = Note(
    code="quasi_likelihood",
    message="Quasi-likelihood pulls coefficients and variances towards zero, and has no "
    "log-likelihood, AIC or BIC. It is here for comparison; the method 'auto' is more accurate.",
)


def fit_quasi_likelihood(design: Design) -> Estimates:
    single_level = fit_marginal(MarginalLikelihood(replace(design, groupings=(), nested=True)))
    if not design.groupings:
        return single_level
    if single_level.unbounded:
        names = ", ".join(
            f"'{design.fixed.names[single_level.kept[k]]}'" for k in single_level.unbounded
        )
        raise InputError(
            f"No finite estimate exists for {names}: some rows' outcome is predicted perfectly "
            "(separation), so quasi-likelihood has nothing to expand around. Merge sparse "
            "categories or leave out the term."
        )
    likelihood = WorkingLikelihood(design, linear_predictor(design, single_level)[0])
    factors = start_factors(likelihood)
    covariance = first_linear_covariance(likelihood, factors)
    estimates = likelihood.solve(likelihood.random.parameters(factors), covariance, _CHANGE)
    # The modes are those of the last working model, which cannot be built again later.
    effects = effects_at(design, likelihood, estimates.restart().point)
    return replace(estimates, modes=Modes(effects))


class WorkingLikelihood(LinearLikelihood):
    """That of the outcome's latest expansion. The first, around `start`, sets the scaling."""

    def __init__(self, design: Design, start: Floats) -> None:
        self._design, self._family, self._start = design, kernel_of(design), start
        self._offset = np.zeros(design.n_obs) if design.offset is None else design.offset
        self._either = [
            self._family.rows(self._family.encode(np.full(design.n_obs, value), None))
            for value in ((1.0, 0.0) if self._family.link in ("probit", "cloglog") else ())
        ]
        self.set_outcome(design.outcome.values)
        self._fields = new_fields(self._outcomes, 1)
        response, weights = self._expansion(start)
        self.rows = ScaledRows(design, response, weights)
        super().__init__(reduce_rows(self.rows), reml=bool(design.spec.reml), variance=1.0)
        layout = self.layout
        self._parts, q = [], len(self.random.columns)
        for block, system in zip(self.products.blocks, self.products.systems, strict=True):
            rows = self.rows.read_unweighted(block.rows)
            run = slice(block.rows.start, block.rows.stop)
            places = layout.order[run].astype(np.intp) if layout.order.size else run
            # The scaled y is a residual from least squares. Its row takes what that leaves out.
            rows[-1] = response[places] - self.scaling.unit * rows[-1]
            self._parts.append((places, rows[q:], block.with_columns(system, rows[:q])))

    def set_outcome(self, values: Floats) -> None:
        self._outcomes = self._family.rows(self._family.encode(values, self._design.outcome.trials))

    def may_be_separated(self, point: Point) -> bool:
        """Whether some coefficient may rest on rows alone that are predicted with certainty."""
        variance = self.split(point.derived)[2].trace() * self.scaling.unit**2
        return bool(variance * self.layout.size * _CERTAIN > 0.01)

    def solve(self, x: Floats, covariance: Floats, tolerance: float) -> Estimates:
        """Rounds from `start` and this Λ, until no η changes by `tolerance`."""
        design, optimum = self._design, self._iterate(x, covariance, tolerance)
        estimates = linear_estimates(design, self, optimum, design.spec.method, [_BIASED])
        return replace(
            estimates,
            log_likelihood=None,
            n_parameters=estimates.n_parameters - 1,
            residual_variance=None,
            sensitivity=None,
            fixed_variance=None,
        )

    def _iterate(self, x: Floats, covariance: Floats, tolerance: float) -> Optimum:
        eta, change, length, thorough = self._start.copy(), 1e3, 1.0, False
        for left in reversed(range(_ROUNDS)):
            response, weights = self._expansion(eta)
            np.copyto(self.rows.weights, weights)
            self.rows.set_response(response)
            fill_systems(self.rows, self.products.blocks, self.products.systems)
            point = self.evaluate(x)
            if thorough or not left:
                optimum = maximise(self, point, covariance)
                point, covariance = optimum[:2]
            else:
                # While η still moves, Λ need only keep up with it.
                rough = min(max((0.03 * change) ** 2, NEAR**2), 0.1)
                point, covariance = climb(self, point, covariance, rough)
            x, step = point.x, self._predictor(point) - eta
            previous = change
            change = float(np.abs(step).max(initial=0.0, where=self._row_weights > _CERTAIN))
            if thorough and not change >= tolerance:
                break
            # The Hessian, with its check for a saddle, waits for what should be the last round.
            thorough |= not change * min(change / previous, 1.0) >= tolerance
            # Shorter steps end a swing between two states without changing the solution.
            length = max(length / 2, 0.1) if change > previous else min(length * 1.2, 1.0)
            eta += step * min(length, np.log1p(change) / change if change > 1.0 else 1.0)
        return optimum._replace(converged=optimum.converged and change < tolerance)

    def _expansion(self, eta: Floats) -> tuple[Floats, Floats]:
        """The working response, and each row's expected weight."""
        fields, at = self._fields, eta[None, None]
        # f² / (F (1 - F)) is minus the product of the scores of a success and of a failure.
        trials = self._design.outcome.trials
        expected = -1.0 if trials is None or not self._either else -trials
        for outcomes in self._either:
            fill_fields(outcomes, at, fields)
            expected = expected * fields.score[0, 0]
        fill_fields(self._outcomes, at, fields)
        weights = expected if self._either else fields.weight[0, 0, 0]
        self._row_weights = np.maximum(weights, _LEAST_WEIGHT)
        return eta - self._offset + fields.score[0, 0] / self._row_weights, self._row_weights

    def _predictor(self, point: Point) -> Floats:
        eta, factors = self._offset.copy(), self.random.flat(point.x)
        coefficients = np.ones(self.n_fixed + 1)
        coefficients[:-1] = point.derived[1 : coefficients.size] * self.scaling.unit

        def fill(index: int) -> None:
            (places, rows, groups), system = self._parts[index], self.products.systems[index]
            part = coefficients.dot(rows)[None]
            if self._design.spec.method == "pql":
                pulls = self._row_weights[places] * (self.rows.response[places] - part)
                effects = scaled(groups.shapes, factors, collect(groups, 0, pulls), True)
                system.eliminate(factors)
                system.solve(factors, effects)
                spread(groups, 0, scaled(groups.shapes, factors, effects, False), part)
            eta[places] += part[0]

        in_parallel(fill, range(len(self._parts)))
        return eta
