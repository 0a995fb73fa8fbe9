"""A pooled fit: the fits to each plausible value or imputation, and their one result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.inference.fitted import Fitted
from tierfit.inference.pooling.rules import total_covariance
from tierfit.model.spec import Spec
from tierfit.result import FitResult


@dataclass(frozen=True)
class PooledEstimates:
    """The p coefficients by Rubin's rules. They maximise no likelihood and predict no group.

    coefficients  (p,)    the mean of the imputations', in the order of `Estimates.coefficients`
    covariance    (p, p)  the total of the covariances within and between the imputations
    unbounded             positions of those that have no finite estimate in some imputation
    """

    coefficients: Floats
    covariance: Floats
    unbounded: Sequence[int]

    @property
    def errors(self) -> Floats:
        """The standard errors, of shape (p,)."""
        return np.sqrt(self.covariance.diagonal())


@dataclass(frozen=True, repr=False)
class PooledFitted:
    """A model that was fitted to each plausible value or imputation.

    It is not a `Fitted`, so what is written for one fit cannot run on it unawares.

    table        the user's, with every plausible value or all the stacked imputations
    spec         as it was asked for; the imputations' own specifications ask for no pooling
    imputations  the single fits. They have the same coefficients and numbers of rows and groups
    """

    table: pd.DataFrame
    spec: Spec
    imputations: Sequence[Fitted]
    result: FitResult

    @property
    def single_fits(self) -> Sequence[Fitted]:
        """The imputations, by the name under which a `Fitted` lists itself."""
        return self.imputations

    @cached_property
    def estimates(self) -> PooledEstimates:
        """The pooled coefficients with their covariance."""
        singles = [fit.estimates for fit in self.imputations]
        coefficients = np.array([estimates.coefficients for estimates in singles])
        within = np.mean([estimates.covariance for estimates in singles], axis=0)
        return PooledEstimates(
            coefficients=coefficients.mean(axis=0),
            covariance=total_covariance(coefficients, within),
            unbounded=sorted({k for estimates in singles for k in estimates.unbounded}),
        )


AnyFitted: TypeAlias = Fitted | PooledFitted


def require_single(fitted: AnyFitted) -> Fitted:
    """Return the fit, unless it is pooled."""
    if isinstance(fitted, PooledFitted):
        raise InputError("This is not offered for a model with plausible values or imputations.")
    return fitted
