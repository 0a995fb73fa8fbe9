"""What every estimator hands to inference, in the user's own units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tierfit.arrays import Bools, Floats
from tierfit.estimation.optimiser import Optimum
from tierfit.families.description import MethodName
from tierfit.result import Note

if TYPE_CHECKING:
    from tierfit.estimation.linear_likelihood import LinearLikelihood
    from tierfit.estimation.marginal_likelihood import MarginalLikelihood


class CovarianceSensitivity(NamedTuple):
    """How sure the covariance of a linear model's coefficients is itself.

    slopes       (k, p, p)  its derivatives in Λ's k parameters, with σ² at its best for each Λ
    covariance   (k, k)     of those parameters
    residual_df             the df of σ² for a given Λ
    """

    slopes: Floats
    covariance: Floats
    residual_df: float


class GroupVariance(NamedTuple):
    """One grouping's covariance matrix G; `mean_variance` is the mean of z′Gz over the rows."""

    covariance: Floats
    singular: bool
    mean_variance: float


class StatedDf(NamedTuple):
    """Each coefficient's df, and whether today's rules would give it others."""

    values: Floats
    differs: Bools


@dataclass(frozen=True)
class Estimates:
    """A fitted model.

    kept          the fixed columns that are not aliased
    coefficients  of the kept columns; of each category in turn in a multinomial model. In an
                  ordinal model the thresholds stand first, in place of the intercept
    unbounded     positions of coefficients that separation leaves without a finite estimate
    random        by grouping, in the design's order
    likelihood    what was maximised, in its own scaled parameters, with its `optimum`;
                  under quasi-likelihood, that of the last working model
    widened       positions of coefficients whose errors are widened for few groups;
                  `uncorrected` then holds the estimates without that
    stated_df     the df of a stored summary, where other rules than today's gave them
    sandwich      with sampling weights, what `parameter_covariance` gives; `covariance` is one too
    without       the log-likelihood without the `variance` formula, and without `ar1`

    `fixed_variance` is that of Xβ over the rows, with divisor n; None where the estimator
    has no scale on which to compare variances.
    """

    method: MethodName
    kept: Sequence[int]
    coefficients: Floats
    covariance: Floats
    random: Sequence[GroupVariance]
    fixed_variance: float | None
    log_likelihood: float | None
    n_parameters: int
    converged: bool
    likelihood: "LinearLikelihood | MarginalLikelihood"
    optimum: Optimum
    quadrature_points: int | None = None
    residual_variance: float | None = None
    dispersion: float | None = None
    sensitivity: CovarianceSensitivity | None = None
    unbounded: Sequence[int] = ()
    notes: Sequence[Note] = ()
    widened: Sequence[int] = ()
    stated_df: StatedDf | None = None
    uncorrected: "Estimates | None" = None
    sandwich: Floats | None = None
    without: Mapping[str, float | None] = field(default_factory=dict)

    @property
    def usual(self) -> "Estimates":
        """With the covariance that the likelihood gives."""
        return self.uncorrected or self

    @property
    def finite_covariance(self) -> Floats:
        """With zeros for the coefficients that have no finite estimate."""
        covariance, unbounded = self.covariance.copy(), list(self.unbounded)
        covariance[unbounded] = covariance[:, unbounded] = 0.0
        return covariance

    @property
    def errors(self) -> Floats:
        return np.sqrt(self.covariance.diagonal())
