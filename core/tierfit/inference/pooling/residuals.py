"""A pooled variance formula and autocorrelation. Wald tests stand in for likelihood ratios."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.inference.fitted import Fitted
from tierfit.inference.pooling.field_rules import (
    RecordRule,
    coefficients,
    mean,
    recomputed,
    same,
    withheld,
)
from tierfit.inference.pooling.rules import figures, pool, wald_test
from tierfit.inference.summary.residual_model import log_variance_estimates
from tierfit.inference.variances.components import correlation_figures
from tierfit.result import Autocorrelation, FTest, ResidualModel

_RESIDUAL_MODEL = RecordRule(
    ResidualModel, variance=coefficients, variance_test=withheld, ar1=recomputed, ar1_test=withheld
)
_AUTOCORRELATION = RecordRule(
    Autocorrelation,
    time=same,
    group=same,
    lag=mean,
    estimate=mean,
    se=recomputed,
    lower=recomputed,
    upper=recomputed,
)


def pool_residual_models(models: Sequence[ResidualModel]) -> ResidualModel:
    """Return the pooled structure, without its tests: `Pooling` holds those."""
    series = [model.ar1 for model in models if model.ar1]
    is_one_sided = any(model.ar1_test and model.ar1_test.chi_bar for model in models)
    ar1 = _pool_autocorrelations(series, is_one_sided) if series else None
    return _RESIDUAL_MODEL(models, ar1=ar1)


def variance_test(fits: Sequence[Fitted]) -> FTest | None:
    """Return the D1 test of a variance formula's slopes, if every fit has their errors."""
    slopes, covariances = [], []
    for fit in fits:
        model = fit.result.residual_model
        if not (model and model.variance) or any(row.se is None for row in model.variance):
            return None
        values, covariance = log_variance_estimates(fit.estimates)
        slopes.append(values[1:])
        covariances.append(covariance[1:, 1:])
    return wald_test(np.array(slopes), np.array(covariances))


def ar1_test(fits: Sequence[Fitted]) -> FTest | None:
    """Return the D1 test of the autocorrelation, if every fit has its error."""
    series = [model.ar1 for fit in fits if (model := fit.result.residual_model) and model.ar1]
    if not series:
        return None
    estimates, variances = _estimates_and_variances(series)
    return wald_test(estimates, variances[:, :, None])


def _estimates_and_variances(series: Sequence[Autocorrelation]) -> tuple[Floats, Floats]:
    """Return the m imputations' figures, both of shape (m, 1)."""
    tables = [[autocorrelation] for autocorrelation in series]
    return figures(tables, "estimate"), figures(tables, "se") ** 2


def _pool_autocorrelations(
    series: Sequence[Autocorrelation], is_one_sided: bool
) -> Autocorrelation:
    """Return the mean, with its error by Rubin's rules and its interval on Fisher's z."""
    lags = [autocorrelation.lag for autocorrelation in series]
    if not math.isclose(min(lags), max(lags)):
        raise InputError(
            f"The steps of '{series[0].time}' differ between the imputations, so their "
            "autocorrelations cannot be pooled."
        )
    pooled = pool(*_estimates_and_variances(series))
    critical_value = special.stdtrit(pooled.df, 0.975)
    interval = correlation_figures(pooled.estimate.item(), pooled.se.item(), critical_value.item())
    lower = interval.get("lower")
    if is_one_sided and lower is not None:
        lower = max(lower, 0.0)
    return _AUTOCORRELATION(series, se=interval.get("se"), lower=lower, upper=interval.get("upper"))
