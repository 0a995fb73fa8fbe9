"""Wald errors and intervals of variances and correlations, by the delta method."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.parameters import LOG_VARIANCE
from tierfit.inference.fitted import Fitted
from tierfit.model.derived.coefficient_names import by_category
from tierfit.model.design import Design
from tierfit.model.grouping import Grouping
from tierfit.result import Note
from tierfit.schemas.variance_components import (
    Correlation,
    Variance,
    VarianceComponentsRequest,
    VarianceComponentsResult,
)

_USUAL = VarianceComponentsRequest()
# 1 - r² below this is a correlation of ±1.
_PERFECT = 1e-13
# An interval whose ends differ from the estimate by more than e to this power says nothing.
_WIDEST = 20.0

_NO_MAXIMUM = Note(
    code="no_variance_errors",
    message="The variance components have no errors or intervals: the fit has no finite maximum.",
)
_BOUNDARY = Note(
    code="variance_on_boundary",
    message="A variance at or very near zero, or a correlation of ±1, has no Wald interval. "
    "The bootstrap covers that case, and so do profile intervals where they are offered.",
)


def variance_components(
    fitted: Fitted, request: VarianceComponentsRequest = _USUAL
) -> VarianceComponentsResult:
    """Return a fit's variances and correlations with Wald intervals. Nothing is refitted."""
    return describe_components(fitted.design, fitted.estimates, request.level)


def describe_components(
    design: Design, estimates: Estimates, level: float = 0.95
) -> VarianceComponentsResult:
    """Return what `variance_components` does, from a design and its estimates."""
    z = float(special.ndtri(0.5 + level / 2))
    parameters = estimates.parameters
    factors = parameters.factors
    covariance = parameters.covariance
    if not estimates.converged:
        covariance = covariance * np.nan
    variances = []
    correlations = []
    for grouping, (matrix, *_) in zip(design.groupings, estimates.random, strict=True):
        terms = by_category(design, grouping.columns.names)
        jacobian = factors.reported(parameters.values, factors.level_of(grouping.name))[1]
        errors = np.sqrt(np.abs(np.add.reduce(jacobian @ covariance * jacobian, axis=2)))
        variances += [
            variance_figures(grouping.name, term, float(matrix[k, k]), float(errors[k, k]), z)
            for k, term in enumerate(terms)
        ]
        for i, j in correlated_pairs(grouping, estimates.random_part.n_predictors):
            correlations.append(
                Correlation(
                    group=grouping.name,
                    terms=(terms[i], terms[j]),
                    covariance=matrix[i, j],
                    covariance_se=errors[i, j] if errors[i, j] > 0.0 else None,
                    **_correlation(matrix, jacobian, covariance, i, j, z),
                )
            )
    if residual := estimates.residual_variance:
        error = residual * math.sqrt(covariance.diagonal()[parameters.blocks[LOG_VARIANCE]].item())
        variances.append(variance_figures(None, None, residual, error, z))
    limits = [row.lower for row in variances] + [row.lower for row in correlations]
    notes = [_BOUNDARY if estimates.converged else _NO_MAXIMUM] if None in limits else []
    return VarianceComponentsResult(
        level=level, variances=variances, correlations=correlations, notes=notes
    )


def correlated_pairs(grouping: Grouping, n_predictors: int) -> Iterator[tuple[int, int]]:
    """Yield the positions i < j of the reported covariance matrix that are estimated."""
    block_of = np.tile(np.repeat(np.arange(len(grouping.blocks)), grouping.blocks), n_predictors)
    for i, j in combinations(range(block_of.size), 2):
        if block_of[i] == block_of[j]:
            yield i, j


def variance_figures(
    group: str | None, term: str | None, value: float, se: float, z: float
) -> Variance:
    """Return a variance and its SD, with intervals of ± z errors on the log scale."""
    sd = math.sqrt(value)
    has_error = value > 0.0 and se > 0.0
    ratio = math.exp(z * se / value / 2) if has_error and z * se < _WIDEST * value else None
    return Variance(
        group=group,
        term=term,
        variance=value,
        se=se if has_error else None,
        lower=ratio and value / ratio**2,
        upper=ratio and value * ratio**2,
        sd=sd,
        sd_se=se / sd / 2 if has_error else None,
        sd_lower=ratio and sd / ratio,
        sd_upper=ratio and sd * ratio,
    )


def _correlation(
    matrix: Floats, jacobian: Floats, covariance: Floats, i: int, j: int, z: float
) -> dict[str, float]:
    """Return the fields of a `Correlation` that are defined.

    For r = Gᵢⱼ / √(GᵢᵢGⱼⱼ), dr = dGᵢⱼ / √(GᵢᵢGⱼⱼ) − (r / 2)(dGᵢᵢ / Gᵢᵢ + dGⱼⱼ / Gⱼⱼ).
    """
    scale = math.sqrt(matrix[i, i]) * math.sqrt(matrix[j, j])
    if not scale:
        return {}
    r = min(max(float(matrix[i, j]) / scale, -1.0), 1.0)
    log_variances_gradient = jacobian[i, i] / matrix[i, i] + jacobian[j, j] / matrix[j, j]
    gradient = jacobian[i, j] / scale - log_variances_gradient * (r / 2)
    return correlation_figures(r, math.sqrt(abs(gradient @ covariance @ gradient)), z)


def correlation_figures(r: float, se: float, z: float) -> dict[str, float]:
    """Return the fields of a `Correlation`, with the interval and test by Fisher's z."""
    if 1.0 - r * r < _PERFECT or not se > 0.0:
        return {"correlation": r}
    centre = math.atanh(r)
    error = se / (1.0 - r * r)
    return {
        "correlation": r,
        "se": se,
        "lower": math.tanh(centre - z * error),
        "upper": math.tanh(centre + z * error),
        "statistic": centre / error,
        "p_value": math.erfc(abs(centre / error) / math.sqrt(2.0)),
    }
