"""A fitted linear model's level-1 residuals: their variances, whitening and draws."""

import math

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.whitening import ResidualCovariance
from tierfit.model.design import Design


class RowNoise:
    """The residuals e ~ N(0, σ²R) at the estimates. Rows are in the design's order.

    variances  (n,)  the diagonal of σ²R
    """

    def __init__(self, design: Design, estimates: Estimates) -> None:
        assert estimates.residual_variance is not None
        parameters = [estimates.parameters[structure.key] for structure in design.residuals]
        self._covariance = ResidualCovariance(design.residuals, np.concatenate(parameters))
        self._sigma = math.sqrt(estimates.residual_variance)
        self.variances = np.full(design.n_obs, estimates.residual_variance)
        if self._covariance.variance_ratios is not None:
            self.variances *= self._covariance.variance_ratios

    def whiten(self, values: Floats) -> Floats:
        """Apply, along the last axis, the map that makes e independent and standard normal."""
        return self._covariance.whiten(values) / self._sigma

    def draw(self, generator: np.random.Generator) -> Floats:
        """Return new residuals, of shape (n,)."""
        return self._sigma * self._covariance.colour(generator.standard_normal(self.variances.size))


def row_noise(design: Design, estimates: Estimates) -> RowNoise | None:
    """Return the residuals' distribution, or None for a model without a residual structure."""
    return RowNoise(design, estimates) if design.residuals else None
