"""The restricted likelihood of a model that is not gaussian (Cox and Reid 1987).

The coefficients and thresholds β are nuisance parameters for θ, which holds the entries of each Λ
and any dispersion. With β̂(θ) the maximum in β, and j = -∂²l/∂β∂β′ there,

    r(θ) = l(β̂(θ), θ) - ½ log |j / 2π|.

In a linear model that is REML. Its gradient follows from differences of l's exact gradient g, so it
serves every family and way of integrating. For directions vₐ with Σ vₐvₐ′ = j⁻¹, and x = (β, θ),

    ∂(-½ log |j|)/∂x = -½ Σ vₐ′ (∂j/∂x) vₐ ≈ Σ [g(x + hvₐ) - 2g(x) + g(x - hvₐ)] / 2h².

As ∂l/∂β = 0 at β̂, that point moves by D = j⁻¹ ∂²l/∂β∂θ′, and ∂r/∂θ is the gradient in θ of both
terms, plus D′ times the adjustment's gradient in β.
"""

import math
from collections.abc import Sequence

import numpy as np

from tierfit.arrays import Floats, Ints
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.optimiser import Objective, Optimum, Point, climb, invert
from tierfit.estimation.parameters import COEFFICIENTS, THRESHOLDS
from tierfit.runtime import checkpoint

# Steps in standard errors of β: h above, and that of the first differences which find the vₐ.
_STEP = 0.02
_FIRST_STEP = 1e-3
# The decrement at which the search for β̂ stops. One Newton step then takes it further.
_NEAR_IN_BETA = 1e-7


class _GivenTheta(Objective):
    """The likelihood in β alone. A point's `derived` is the gradient in all of x."""

    def __init__(self, likelihood: MarginalLikelihood, x: Floats, in_beta: Ints) -> None:
        self._likelihood = likelihood
        self._x = x
        self._in_beta = in_beta

    def evaluate(self, beta: Floats) -> Point:
        checkpoint()
        x = self._x.copy()
        x[self._in_beta] = beta
        point = self._likelihood.evaluate(x)
        return Point(beta, point.value, point.gradient[self._in_beta], point.gradient)

    def gradients(self, beta: Floats, steps: Floats) -> Floats:
        """Return the gradient in x, of shape (n_steps, x.size), after each row of `steps`."""
        return np.array([self.evaluate(beta + step).derived for step in steps])

    def difference_steps(self, beta: Floats) -> Floats:
        return self._likelihood.difference_steps(beta)


class RestrictedLikelihood(Objective):
    """An `Objective` in θ. A point's `derived` holds β̂, and then j⁻¹ and D, flattened.

    in_beta, in_theta  their positions in the likelihood's own parameters
    """

    def __init__(self, likelihood: MarginalLikelihood, start: Optimum) -> None:
        """`start` is a point of the likelihood, with a guess at the inverse information there."""
        self.likelihood = likelihood
        blocks, positions = likelihood.blocks, np.arange(likelihood.blocks.size)
        names = [COEFFICIENTS, *likelihood.design.family.parts, THRESHOLDS]
        self.in_beta = np.concatenate([positions[blocks[name]] for name in names])
        self.in_theta = np.setdiff1d(positions, self.in_beta)
        self.n_bounded = likelihood.n_bounded
        self.roots = [root - self.in_beta.size for root in likelihood.roots]
        self._is_log_gap = np.isin(self.in_beta, positions[blocks[THRESHOLDS]])

        # Each search for β̂ starts from the last one that succeeded.
        self._x = start.point.x.copy()
        self._ridge = np.zeros((self.in_beta.size, self.in_theta.size))
        information = invert(start.covariance)[0][np.ix_(self.in_beta, self.in_beta)]
        self._directions = np.linalg.cholesky(invert(information)[0]).T.astype(np.float64)

    def evaluate(self, theta: Floats) -> Point:
        try:
            return self._evaluate(theta)
        except np.linalg.LinAlgError:  # j is not positive definite
            derived = np.zeros(self.in_beta.size * (1 + self._x.size))
            return Point(theta, -math.inf, np.zeros(theta.size), derived)

    def _evaluate(self, theta: Floats) -> Point:
        in_beta, in_theta = self.in_beta, self.in_theta
        x = self._x.copy()
        x[in_beta] += self._ridge @ (theta - x[in_theta])
        x[in_theta] = theta
        given = _GivenTheta(self.likelihood, x, in_beta)
        guess = self._directions.T @ self._directions
        top, _ = climb(given, given.evaluate(x[in_beta]), guess, _NEAR_IN_BETA)

        ahead = given.gradients(top.x, _FIRST_STEP * self._directions)
        directions = _whitened(self._directions, (top.derived - ahead)[:, in_beta] / _FIRST_STEP)
        ahead = given.gradients(top.x, _STEP * directions)
        behind = given.gradients(top.x, -_STEP * directions)
        first_differences = (ahead - behind) / (2.0 * _STEP)
        adjustment_gradient = (ahead + behind - 2.0 * top.derived).sum(axis=0) / (2.0 * _STEP**2)
        # j is that in the thresholds, whose Jacobian in the log gaps has the gaps' product as its
        # determinant.
        adjustment_gradient[in_beta] += self._is_log_gap

        exact_directions = _whitened(directions, -first_differences[:, in_beta])
        covariance = exact_directions.T @ exact_directions
        cross_derivatives = np.linalg.solve(directions, first_differences[:, in_theta])
        ridge = covariance @ cross_derivatives
        last_step = covariance @ top.gradient
        value = (
            top.value
            + last_step @ (top.gradient / 2 + adjustment_gradient[in_beta])
            + np.linalg.slogdet(exact_directions * math.sqrt(math.tau))[1]
            + top.x[self._is_log_gap].sum()
        )
        total = top.derived + adjustment_gradient
        gradient = total[in_theta] + total[in_beta] @ ridge
        if not (math.isfinite(value) and np.isfinite(gradient).all()):
            raise np.linalg.LinAlgError
        x[in_beta] = top.x + last_step
        self._x, self._ridge, self._directions = x, ridge, exact_directions
        derived = np.concatenate([x[in_beta], covariance.ravel(), ridge.ravel()])
        return Point(theta, value, gradient, derived)

    def difference_steps(self, theta: Floats) -> Floats:
        return np.full(theta.size, 1e-3)

    def in_all_parameters(self, optimum: Optimum, held: Sequence[int] = ()) -> Optimum:
        """Return an optimum in θ as one in x.

        With V the covariance of θ, that of β is j⁻¹ + DVD′, as it is in the inverse information of
        a plain likelihood. D is taken as zero for the parameters at the positions `held` in x.
        """
        in_beta, in_theta = self.in_beta, self.in_theta
        size, n_beta = self._x.size, in_beta.size
        beta, given_theta, ridge = np.split(optimum.point.derived, [n_beta, n_beta + n_beta**2])
        x = np.empty(size)
        x[in_beta] = beta
        x[in_theta] = optimum.point.x
        moves = np.empty((size, in_theta.size))
        moves[in_beta] = ridge.reshape(n_beta, -1)
        moves[:, np.isin(in_theta, held)] = 0.0
        moves[in_theta] = np.eye(in_theta.size)
        covariance = moves @ optimum.covariance @ moves.T
        covariance[np.ix_(in_beta, in_beta)] += given_theta.reshape(n_beta, n_beta)
        point = Point(x, optimum.point.value, np.zeros(size), np.empty(0))
        return Optimum(point, covariance, np.empty((size, 0)), optimum.converged)


def _whitened(directions: Floats, products: Floats) -> Floats:
    """Return rows v with Σ vv′ = j⁻¹, given any p rows and their products with j."""
    information = products @ directions.T
    lower = np.linalg.cholesky((information + information.T) / 2)
    return np.linalg.solve(lower, directions)
