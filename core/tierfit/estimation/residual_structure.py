"""Fitting linear models with a variance formula or AR(1) residuals, from the plain model up."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.linear import (
    first_linear_covariance,
    fit_linear,
    likelihood_of,
    linear_estimates,
)
from tierfit.estimation.optimiser import Optimum, maximise
from tierfit.estimation.parameters import AUTOCORRELATION, VARIANCE_FORMULA
from tierfit.estimation.residual_likelihood import ResidualLikelihood
from tierfit.estimation.second_peaks import is_higher
from tierfit.model.design import Design

# Correlations over the typical gap to start from, each with a factor on Λ. A strong
# autocorrelation and a random intercept explain much the same, and each may have its own peak.
_STARTS = ((0.2, 1.0), (0.7, 0.3))
# Beyond this many rows the two are told apart well enough for one start.
_CLEAR_ROWS = 20_000


def fit_residual_structure(design: Design) -> Estimates:
    """`without` holds the log-likelihood without each part, for the tests."""
    plain = fit_linear(replace(design, variance=None, times=None))
    if design.variance is None or design.times is None:
        key = "ar1" if design.variance is None else "variance"
        return replace(_fit(design, plain), without={key: plain.log_likelihood})
    unequal = _fit(replace(design, times=None), plain)
    correlated = _fit(replace(design, variance=None), plain)
    without = {"ar1": unequal.log_likelihood, "variance": correlated.log_likelihood}
    return replace(_fit(design, plain, unequal, correlated), without=without)


def _fit(design: Design, plain: Estimates, *parts: Estimates) -> Estimates:
    likelihood = likelihood_of(ResidualLikelihood, design, [design.outcome.values])
    first, *others = _starts(likelihood, plain, parts)
    best = search(likelihood, first)
    for x in others if design.n_obs < _CLEAR_ROWS else ():
        other = search(likelihood, x)
        best = other if other.converged and (is_higher(other, best) or not best.converged) else best
    blocks = {
        VARIANCE_FORMULA: likelihood.n_deltas,
        AUTOCORRELATION: likelihood.n_own - likelihood.n_deltas,
    }
    return replace(
        linear_estimates(design, likelihood, best, plain.method, residual_blocks=blocks),
        variance_part=likelihood.variance_part,
        autoregression=likelihood.autoregression,
    )


def _starts(
    likelihood: ResidualLikelihood, plain: Estimates, parts: Sequence[Estimates]
) -> list[Floats]:
    """The most promising first. `parts` are the fits with the variance and with AR(1) alone."""
    series, equal = likelihood.autoregression, np.zeros(likelihood.n_deltas)
    off_zero, entries = likelihood.random.off_zero, plain.optimum.point.x
    if not series:
        return [np.append(equal, off_zero(entries))]
    starts, deltas = [], [equal]
    if parts:
        unequal, correlated = (part.optimum.point.x for part in parts)
        starts.append(np.concatenate([equal, correlated[:1], off_zero(correlated[1:])]))
        deltas.append(unequal[: equal.size])
    return starts + [
        np.concatenate([delta, [series.start(correlation)], off_zero(entries) * factor])
        for delta in deltas
        for correlation, factor in _STARTS
    ]


def search(likelihood: ResidualLikelihood, x: Floats) -> Optimum:
    point, own = likelihood.evaluate(x), likelihood.n_own
    covariance = np.eye(x.size) * (3.0 / likelihood.layout.n_rows)
    covariance[own:, own:] = first_linear_covariance(likelihood, likelihood.random.factors(x[own:]))
    return maximise(likelihood, point, covariance)
