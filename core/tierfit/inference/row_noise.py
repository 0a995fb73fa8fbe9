"""A linear model's level-1 residuals: their variances, and how they follow one another."""

from functools import cached_property

import numpy as np
from scipy.linalg import solve_banded

from tierfit.arrays import Floats, Ints
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.layout import Layout
from tierfit.estimation.parameters import AUTOCORRELATION, VARIANCE_FORMULA
from tierfit.estimation.residual_likelihood import LEAST_VARIANCE
from tierfit.model.design import Design


class RowNoise:
    """eᵢ / σᵢ = φᵢ e_before / σ_before + κᵢ εᵢ for independent standard normal ε.

    Rows are in the design's order, along the last axis. `variances` holds each σᵢ².
    """

    def __init__(self, design: Design, estimates: Estimates) -> None:
        assert estimates.residual_variance is not None
        self._design, parameters, n = design, estimates.parameters, design.n_obs
        order = Layout(design).arrange(np.arange(n), range(n))
        self.variances = np.full(n, estimates.residual_variance)
        if part := estimates.variance_part:
            self.variances[order] *= part.shares(parameters[VARIANCE_FORMULA])[0] + LEAST_VARIANCE
        self._phi, self._before = np.zeros(n), np.arange(n)
        if series := estimates.autoregression:
            self._phi[order] = series.by_row(parameters[AUTOCORRELATION].item())[0]
            self._before[order] = order[series.previous]
        self._sds, self._kappa = np.sqrt(self.variances), np.sqrt(1.0 - self._phi**2)

    def whiten(self, values: Floats) -> Floats:
        """The map from e to ε."""
        scaled = values / self._sds
        return (scaled - self._phi * scaled.take(self._before, axis=-1)) / self._kappa

    def draw(self, generator: np.random.Generator) -> Floats:
        noise = self._kappa * generator.standard_normal(self._sds.size)
        if self._design.times is not None:
            order, bands = self._recursion
            noise[order] = solve_banded((1, 0), bands, noise[order])
        return self._sds * noise

    @cached_property
    def _recursion(self) -> tuple[Ints, Floats]:
        """The order of time within each series, and the bidiagonal matrix of 1 and -φ in it."""
        assert self._design.times is not None
        order = np.lexsort((self._design.times, self._design.series.group_of_each_row()))
        return order, np.array([np.ones(order.size), -np.roll(self._phi[order], -1)])


def row_noise(design: Design, estimates: Estimates) -> RowNoise | None:
    """None without a variance formula or AR(1) residuals."""
    if estimates.variance_part or estimates.autoregression:
        return RowNoise(design, estimates)
    return None
