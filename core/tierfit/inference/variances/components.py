"""Wald errors and intervals of variances and correlations, by the delta method."""

import math
from collections.abc import Iterator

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
    """The variances and correlations of a fit. No row is read and nothing is refitted."""
    return describe_components(fitted.design, fitted.estimates, request.level)


def describe_components(
    design: Design, estimates: Estimates, level: float = 0.95
) -> VarianceComponentsResult:
    """The same, before there is a `Fitted`."""
    z = float(special.ndtri(0.5 + level / 2))
    parameters = estimates.parameters
    factors = parameters.factors
    spread = parameters.covariance
    if not estimates.converged:
        spread = spread * np.nan
    variances, correlations = [], []
    for grouping, (matrix, *_) in zip(design.groupings, estimates.random, strict=True):
        terms = by_category(design, grouping.columns.names)
        slopes = factors.reported(parameters.values, factors.level_of(grouping.name))[1]
        errors = np.sqrt(np.abs(np.add.reduce(slopes @ spread * slopes, axis=2)))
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
                    **_correlation(matrix, slopes, spread, i, j, z),
                )
            )
    if residual := estimates.residual_variance:
        error = residual * math.sqrt(spread.diagonal()[parameters.blocks[LOG_VARIANCE]].item())
        variances.append(variance_figures(None, None, residual, error, z))
    limits = [each.lower for each in variances] + [each.lower for each in correlations]
    notes = [_BOUNDARY if estimates.converged else _NO_MAXIMUM] if None in limits else []
    return VarianceComponentsResult(
        level=level, variances=variances, correlations=correlations, notes=notes
    )


def correlated_pairs(grouping: Grouping, n_predictors: int) -> Iterator[tuple[int, int]]:
    """The positions i < j in the reported covariance matrix that are free."""
    blocks = [k for k, size in enumerate(grouping.blocks) for _ in range(size)] * n_predictors
    for i, block in enumerate(blocks):
        yield from ((i, j) for j in range(i + 1, len(blocks)) if blocks[j] == block)


def variance_figures(
    group: str | None, term: str | None, value: float, se: float, z: float
) -> Variance:
    sd, has_error = math.sqrt(value), value > 0.0 and se > 0.0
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
    matrix: Floats, slopes: Floats, spread: Floats, i: int, j: int, z: float
) -> dict[str, float]:
    """The figures of a `Correlation` that are defined."""
    scale = math.sqrt(matrix[i, i]) * math.sqrt(matrix[j, j])
    if not scale:
        return {}
    r = min(max(float(matrix[i, j]) / scale, -1.0), 1.0)
    slope = slopes[i, j] / scale - (slopes[i, i] / matrix[i, i] + slopes[j, j] / matrix[j, j]) * (
        r / 2
    )
    return correlation_figures(r, math.sqrt(abs(slope @ spread @ slope)), z)


def correlation_figures(r: float, se: float, z: float) -> dict[str, float]:
    if 1.0 - r * r < _PERFECT or not se > 0.0:
        return {"correlation": r}
    centre, error = math.atanh(r), se / (1.0 - r * r)
    return {
        "correlation": r,
        "se": se,
        "lower": math.tanh(centre - z * error),
        "upper": math.tanh(centre + z * error),
        "statistic": centre / error,
        "p_value": math.erfc(abs(centre / error) / math.sqrt(2.0)),
    }
