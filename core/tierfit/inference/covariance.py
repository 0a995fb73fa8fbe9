"""The covariance matrix in a fit's result.

It grows with the square of the coefficients, so only a fit that a user asked for gets one. Refits,
null models and the fits within a batch or a comparison go without.
"""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from tierfit.inference.pooling.fitted import AnyFitted
from tierfit.inference.rounding import without_noise
from tierfit.result import Covariance

AnyFit = TypeVar("AnyFit", bound=AnyFitted)


def with_covariance(fit: AnyFit) -> AnyFit:
    """Return the fit with the matrix behind its standard errors. If pooled, it is Rubin's total."""
    rows = [*fit.result.thresholds, *fit.result.fixed]
    errors = np.array([row.se for row in rows], dtype=np.float64)
    sizes = np.outer(errors, errors)
    # An inverse is symmetric only up to rounding, and other programs test for symmetry.
    matrix = (fit.estimates.covariance + fit.estimates.covariance.T) / 2.0
    cells = without_noise(matrix, sizes).astype(object)
    cells[~(np.isfinite(sizes) & np.isfinite(matrix))] = None
    covariance = Covariance(terms=[row.term for row in rows], matrix=cells.tolist())
    return replace(fit, result=fit.result.model_copy(update={"covariance": covariance}))
