"""The figures of a variance formula and of AR(1) residuals, with their tests."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.estimation.estimates import Estimates
from tierfit.estimation.parameters import AUTOCORRELATION, LOG_VARIANCE, VARIANCE_FORMULA
from tierfit.estimation.residual_likelihood import Autoregression
from tierfit.inference.coefficients import t_tests
from tierfit.model.design import Design
from tierfit.result import Z_95, Autocorrelation, ChiSquareTest, Coefficient, Note, ResidualModel

# In the scaled parameters, the data say nothing of one whose variance is larger than this.
_UNKNOWN = 100.0
_NEARLY_ZERO = 1e-5


def residual_model(design: Design, estimates: Estimates) -> ResidualModel | None:
    if not (estimates.variance_part or estimates.autoregression):
        return None
    found: dict[str, Any] = {}
    if design.variance:
        found["variance"] = _log_variance(design, estimates)
        found["variance_test"] = _test(estimates, "variance", len(design.variance.names) - 1)
    if series := estimates.autoregression:
        found["ar1"] = _autocorrelation(design, estimates, series)
        found["ar1_test"] = _test(estimates, "ar1", 1, one_sided=not series.regular)
    return ResidualModel(**found)


def _log_variance(design: Design, estimates: Estimates) -> list[Coefficient]:
    assert design.variance
    values, covariance = log_variance_estimates(estimates)
    errors = np.sqrt(covariance.diagonal())
    return t_tests(design.variance.names, values, errors, np.full(values.size, np.inf))


def log_variance_estimates(estimates: Estimates) -> tuple[Floats, Floats]:
    """The variance formula's coefficients and their covariance, which is NaN if it is unknown."""
    part, parameters = estimates.variance_part, estimates.parameters
    assert part and estimates.residual_variance
    delta = parameters[VARIANCE_FORMULA]
    shares, log_mean = part.shares(delta)
    # The intercept is log σ² less log_mean.
    log_mean_gradient = part.columns.dot(shares) / shares.size
    intercept = parameters.gradient({LOG_VARIANCE: 1.0, VARIANCE_FORMULA: -log_mean_gradient})
    others = np.eye(parameters.values.size)[parameters.blocks[VARIANCE_FORMULA]]
    jacobian = np.vstack([intercept, others])
    covariance = jacobian @ parameters.covariance @ jacobian.T
    convert = part.basis.to_original()
    convert[:, 0] /= convert[0, 0]
    values = convert @ np.append(math.log(estimates.residual_variance) - log_mean, delta)
    if shares.min() < _NEARLY_ZERO or not estimates.converged:
        covariance *= np.nan
    return values, convert @ covariance @ convert.T


def structure_values(estimates: Estimates, like: Estimates) -> Floats:
    """The variance's coefficients, and then the autocorrelation over the lag of `like`."""
    values = np.empty(0)
    if estimates.variance_part:
        values = log_variance_estimates(estimates)[0]
    if (series := estimates.autoregression) and like.autoregression:
        steps = np.array([_lag(like.autoregression) / series.step])
        a = estimates.parameters[AUTOCORRELATION].item()
        values = np.append(values, series.over(a, steps)[0])
    return values


def _lag(series: Autoregression) -> float:
    """One step or, where the times are irregular, a round gap near the typical one."""
    return series.step if series.regular else 10.0 ** round(math.log10(series.typical))


def _autocorrelation(
    design: Design, estimates: Estimates, series: Autoregression
) -> Autocorrelation:
    a = estimates.parameters[AUTOCORRELATION].item()
    variance = estimates.parameters.covariance_of(AUTOCORRELATION).item()
    lag = _lag(series)
    steps = np.array([lag / series.step])
    (value,), (slope,) = series.over(a, steps)
    figures = {}
    if estimates.converged and variance < _UNKNOWN:
        error = math.sqrt(variance)
        lower, upper = (series.over(a + z * error, steps)[0][0] for z in (-Z_95, Z_95))
        figures = {"se": slope * error, "lower": lower, "upper": upper}
    assert design.spec.ar1 is not None
    return Autocorrelation(
        time=design.spec.ar1, group=design.series.name, lag=lag, estimate=value, **figures
    )


def _test(estimates: Estimates, key: str, df: int, one_sided: bool = False) -> ChiSquareTest | None:
    simpler, value = estimates.without.get(key), estimates.log_likelihood
    if simpler is None or value is None or not estimates.converged:
        return None
    statistic = max(2.0 * (value - simpler), 0.0)
    p_value = float(special.chdtrc(df, statistic))
    if one_sided:
        p_value = p_value / 2.0 if statistic > 1e-6 else 1.0
    return ChiSquareTest(statistic=statistic, df=df, p_value=p_value, chi_bar=one_sided)


def residual_notes(model: ResidualModel | None, converged: bool) -> Iterator[Note]:
    if not (model and converged):
        return
    if model.variance and model.variance[0].se is None:
        yield Note(
            code="zero_residual_variance",
            message="The level-1 variance of some rows is estimated as zero, so the variance "
            "formula's coefficients have no errors. Simplify it, or the random terms.",
        )
    if model.ar1 and (test := model.ar1_test) and test.chi_bar and test.p_value == 1.0:
        yield Note(
            code="irregular_times",
            message=f"The gaps in '{model.ar1.time}' are not all multiples of the shortest, so the "
            "autocorrelation cannot be negative, and it is estimated as zero. If they are meant to "
            "be, as calendar months or rounded fractions are, use the wave's number as the time.",
        )
    if model.ar1 and model.ar1.se is None:
        yield Note(
            code="no_autocorrelation_error",
            message="The autocorrelation has no error or interval: it lies at an end of its range, "
            "or the times are too few to tell it from the random effects.",
        )
