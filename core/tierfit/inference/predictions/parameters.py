"""A fit's parameters, in the shapes that predictions need."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tierfit.arrays import Floats
from tierfit.estimation.estimates import GroupEffects, inverse_dispersions
from tierfit.estimation.objective import group_effects
from tierfit.estimation.parameters import DISPERSION, FACTORS
from tierfit.families.kernels import distribution_of
from tierfit.inference.fitted import Fitted
from tierfit.inference.row_noise import RowNoise, row_noise


class Parameters:
    """The coefficients are `n_thresholds` thresholds and then `slopes`, of shape (M, p).

    columns  the positions in `design.fixed` that `slopes` belong to
    shape    as a `Distribution` takes it, for the fitted rows
    entries  the free entries of every Λ
    """

    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted
        design = fitted.design
        estimates = fitted.estimates
        self.distribution = distribution_of(design)
        self.random = estimates.random_part
        self.n_predictors = design.n_mean_predictors
        self.n_thresholds = design.n_thresholds
        self.columns = list(estimates.kept)
        self.shape = np.empty(0)
        if design.family.has_thresholds:
            self.columns = self.columns[1:]
            self.shape = estimates.coefficients[: self.n_thresholds]
        elif part := estimates.parts.get(DISPERSION):
            columns = design.predictor(DISPERSION).columns.values
            self.shape = inverse_dispersions(part, columns, design.n_obs)[None]
        elif design.family.has_dispersion:
            self.shape = np.array([estimates.mean_inverse_dispersion])
        elif estimates.residual_variance is not None:
            self.shape = np.array([estimates.residual_variance])
        self.slopes = estimates.coefficients[self.n_thresholds :].reshape(self.n_predictors, -1)
        self.entries = estimates.parameters[FACTORS]
        level_of = estimates.parameters.factors.level_of
        self.levels = [level_of(grouping.name) for grouping in design.groupings]

    @property
    def unit(self) -> float:
        """The size of the rows' noise on the scale of η: the residual SD, or else 1."""
        return float(np.sqrt(self.fitted.estimates.residual_variance or 1.0))

    def factors(self, entries: Floats | None = None) -> list[Floats]:
        """Return each grouping's Λ for the scaled columns, (M·q, M·q), in the outcome's units.

        `entries` stand in for the estimated ones. The list follows the design's groupings.
        """
        random = self.random
        factors = random.settled(self.entries) if entries is None else random.factors(entries)
        return [self.unit * factors[level] for level in self.levels]

    def group_covariance(self, z: Sequence[Floats], entries: Floats | None = None) -> Floats:
        """Return Σ z′Gz over the groupings, with shape (n_rows, M, M)."""
        m = self.n_predictors
        total = np.zeros((z[0].shape[1], m, m))
        for level, factor, columns in zip(self.levels, self.factors(entries), z, strict=True):
            root = (self.random.to_original(level) @ factor).reshape(m, len(columns), -1)
            loadings = np.tensordot(columns, root, (0, 1))
            total += np.einsum("nak,nbk->nab", loadings, loadings)
        return total

    @cached_property
    def effects(self) -> list[GroupEffects]:
        """Each grouping's conditional modes and their covariances."""
        return group_effects(self.fitted.design, self.fitted.estimates)

    @cached_property
    def covariance(self) -> Floats:
        """The coefficients' covariance matrix. Those without a finite estimate are never used."""
        return self.fitted.estimates.finite_covariance

    @cached_property
    def joint_covariance(self) -> Floats:
        """The covariance matrix of the coefficients followed by `entries`.

        Quasi-likelihood takes the two as independent.
        """
        vector = self.fitted.estimates.parameters
        jacobian = vector.coefficients.reported(vector.values)[1]
        at = vector.coefficients.positions
        cross = jacobian[:, at] @ vector.covariance[at, vector.blocks[FACTORS]]
        return np.block([[self.covariance, cross], [cross.T, vector.covariance_of(FACTORS)]])

    @cached_property
    def noise(self) -> RowNoise | None:
        """The rows' variances and correlations, or None without a residual structure."""
        return row_noise(self.fitted.design, self.fitted.estimates)
