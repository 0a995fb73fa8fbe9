"""A fit's log-likelihood in all its parameters at once: β, the family's own, then Λ's entries."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tierfit.algebra.levels import over_groups
from tierfit.arrays import Floats, add_up
from tierfit.errors import InputError
from tierfit.estimation.linear_likelihood import LinearLikelihood
from tierfit.estimation.marginal import to_reported
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.optimiser import Objective, Point
from tierfit.families.description import MethodName
from tierfit.families.kernels.thresholds import thresholds_from_gaps
from tierfit.inference.fitted import Fitted, fit_design


def require_maximum(fitted: Fitted, what: str) -> None:
    """Refuse a fit that is not at a finite maximum of a likelihood. `what` is plural."""
    estimates = fitted.estimates
    if estimates.log_likelihood is None:
        raise InputError(
            f"{what} need a likelihood, and the method '{estimates.method}' has none. "
            "Fit the model with the method 'auto'."
        )
    if not estimates.converged:
        cause = "has separation" if estimates.unbounded else "did not converge"
        raise InputError(f"{what} need a finite maximum of the likelihood, but this fit {cause}.")


def refit(fitted: Fitted, method: MethodName) -> Fitted:
    spec = fitted.design.spec.model_copy(update={"method": method})
    return fit_design(fitted.table, replace(fitted.design, spec=spec))


class Coefficients(NamedTuple):
    """The reported coefficients are origin + convert · values(x).

    The values are x's leading entries, but with thresholds in place of the last `n_gaps`, which
    are the logarithms of the gaps between them.
    """

    origin: Floats
    convert: Floats
    n_gaps: int = 0

    @classmethod
    def of(cls, likelihood: LinearLikelihood | MarginalLikelihood) -> "Coefficients":
        if isinstance(likelihood, LinearLikelihood):
            return cls(likelihood.least_squares, likelihood.to_coefficients)
        convert = to_reported(likelihood)
        n_gaps = likelihood.family.n_shapes if likelihood.design.family.has_thresholds else 0
        return cls(np.zeros(len(convert)), convert, n_gaps)

    def values(self, x: Floats) -> tuple[Floats, Floats]:
        """With their square matrix of slopes in x's leading entries."""
        size = len(self.convert)
        values, slopes, first = x[:size].copy(), np.eye(size), size - self.n_gaps
        cuts, cut_slopes = thresholds_from_gaps(x[first:size])
        values[first:], slopes[first:, first:] = cuts[1:], cut_slopes[1:]
        return values, slopes


class FullLinearLikelihood(Objective):
    """An `Objective` for ML in the scaled β, log σ and the entries of σΛ."""

    def __init__(self, likelihood: LinearLikelihood) -> None:
        self._likelihood = likelihood

    def expand(self, point: Point) -> Floats:
        """The parameters at a point of the likelihood in Λ alone."""
        variance, coefficients, _ = self._likelihood.split(point.derived)
        sigma = math.sqrt(variance)
        return np.concatenate([coefficients, [math.log(sigma)], sigma * point.x])

    def evaluate(self, x: Floats) -> Point:
        likelihood, p = self._likelihood, self._likelihood.n_fixed
        random, n, sigma = likelihood.random, likelihood.layout.n_rows, np.exp(x[p])
        relative, residual = x[p + 1 :] / sigma, np.append(-x[:p], 1.0) / sigma
        factors, border_slope = random.flat(relative), -0.5 * np.outer(residual, residual)
        log_determinant, borders, slopes = 0.0, [], []
        for system in likelihood.systems:
            more, border = system.eliminate(factors)
            log_determinant += more
            borders.append(border @ residual)
            by_group = system.factor_gradient(factors, border_slope, np.zeros((0, 0, 0)))
            slopes.append(over_groups(system.shapes, by_group).take(random.all_free))
        pull, slope = add_up(borders), add_up(slopes)
        squares = float(pull @ residual)
        value = float(-0.5 * (log_determinant + squares) - n * x[p])
        gradient = np.concatenate(
            [pull[:p] / sigma, [squares - n - slope @ relative], slope / sigma]
        )
        return Point(x, value if math.isfinite(value) else -math.inf, gradient, np.empty(0))

    def difference_steps(self, x: Floats) -> Floats:
        p = self._likelihood.n_fixed
        sigma = math.exp(x[p])
        random = sigma * self._likelihood.difference_steps(x[p + 1 :] / sigma)
        return np.concatenate([np.full(p, 1e-5 * sigma), [1e-6], random])
