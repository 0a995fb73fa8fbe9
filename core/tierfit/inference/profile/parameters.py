"""The reported parameters as smooth functions of those that the likelihood is written in."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from tierfit.arrays import Floats, Ints
from tierfit.estimation.parameters import LOG_VARIANCE, CoefficientTransform, ParameterVector
from tierfit.inference.fitted import Fitted
from tierfit.inference.profile.search import Function
from tierfit.inference.variances.components import correlated_pairs
from tierfit.model.derived.coefficient_names import by_category, coefficient_names
from tierfit.schemas.likelihood_inference import ParameterKind


class Parameter(NamedTuple):
    """A reported parameter, which is `report(function(x))` for the likelihood's parameters x.

    report  is increasing
    bounds  of the function's value
    sds     for a correlation, its two SDs
    """

    name: str
    kind: ParameterKind
    estimate: float | None
    function: Function
    bounds: tuple[float, float] = (-math.inf, math.inf)
    report: Callable[[float], float] = float
    sds: tuple["Parameter", ...] = ()


class _Effect(NamedTuple):
    """One reported random effect, as loadings a′Λ on standard normal variables."""

    weights: Floats
    free: Ints
    positions: slice

    def loadings(self, x: Floats) -> Floats:
        """Return a′Λ at the parameters x, with shape (q,)."""
        q = self.weights.size
        entries = x[self.positions]
        factor = np.zeros((q, q))
        factor.put(self.free, entries)
        return self.weights @ factor

    def pull_back(self, x: Floats, loadings_gradient: Floats) -> Floats:
        """Return the gradient in x, given the gradient in the loadings."""
        gradient = np.zeros(x.size)
        entries = np.outer(self.weights, loadings_gradient).take(self.free)
        gradient[self.positions] = entries
        return gradient


def parameters(fitted: Fitted, vector: ParameterVector) -> Iterator[Parameter]:
    """Yield the coefficients, each grouping's SDs and correlations, and σ."""
    design = fitted.design
    estimates = fitted.estimates
    coefficients = vector.coefficients
    factors = vector.factors
    random = factors.random_part
    for k, name in enumerate(coefficient_names(design, estimates.kept)):
        function = partial(_coefficient, coefficients, k)
        yield Parameter(name, "coefficient", estimates.coefficients[k], function)

    for grouping, (matrix, *_) in zip(design.groupings, estimates.random, strict=True):
        level = factors.level_of(grouping.name)
        terms = by_category(design, grouping.columns.names)
        effects = [
            _Effect(factors.unit * weights, random.free[level], factors.positions_of(level))
            for weights in random.to_original(level)
        ]
        deviations = np.sqrt(matrix.diagonal())
        sds = [
            Parameter(
                f"sd({term} | {grouping.name})", "sd", sd, partial(_sd, effect), (0.0, math.inf)
            )
            for term, sd, effect in zip(terms, deviations, effects, strict=True)
        ]
        yield from sds
        for i, j in correlated_pairs(grouping, random.n_predictors):
            scale = deviations[i] * deviations[j]
            yield Parameter(
                f"cor({terms[i]}, {terms[j]} | {grouping.name})",
                "correlation",
                np.clip(matrix[i, j] / scale, -1.0, 1.0) if scale else None,
                partial(_minus_angle, effects[i], effects[j]),
                (-math.pi, 0.0),
                math.cos,
                (sds[i], sds[j]),
            )
    if variance := estimates.residual_variance:
        log_sd_gradient = vector.gradient({LOG_VARIANCE: 0.5})
        yield Parameter(
            "sd(residual)",
            "sd",
            math.sqrt(variance),
            lambda x: (float(log_sd_gradient @ x), log_sd_gradient),
            report=math.exp,
        )


def _coefficient(transform: CoefficientTransform, k: int, x: Floats) -> tuple[float, Floats]:
    values, jacobian = transform.scaled(x)
    weights = transform.matrix[k]
    gradient = np.zeros(x.size)
    gradient[transform.positions] = weights @ jacobian
    return float(transform.origin[k] + weights @ values), gradient


def _sd(effect: _Effect, x: Floats) -> tuple[float, Floats]:
    loadings = effect.loadings(x)
    sd = math.hypot(*loadings)
    return sd, effect.pull_back(x, loadings / (sd or 1.0))


def _minus_angle(one: _Effect, other: _Effect, x: Floats) -> tuple[float, Floats]:
    """Return minus the angle between two effects' loadings, and its gradient in x.

    Their correlation is the angle's cosine, but the angle keeps its digits near ±1. For unit
    vectors u and v, ∂cos/∂u = (v − u cos) / |loadings|, and d(−angle) = d(cos) / sin.
    """
    u = one.loadings(x)
    v = other.loadings(x)
    u_length = np.linalg.norm(u)
    v_length = np.linalg.norm(v)
    u = u / u_length
    v = v / v_length
    cosine = u @ v
    sine = np.linalg.norm(v - cosine * u)
    gradient = one.pull_back(x, (v - cosine * u) / u_length)
    gradient += other.pull_back(x, (u - cosine * v) / v_length)
    return -math.atan2(sine, cosine), gradient / (sine or 1.0)
