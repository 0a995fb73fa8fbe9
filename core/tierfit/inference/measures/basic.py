"""The measures that come with every fit, because they cost next to nothing."""

import math
from collections.abc import Sequence
from typing import Any

from scipy import special
from scipy.linalg import lapack

from tierfit.estimation.estimates import Estimates
from tierfit.inference.coefficients import slope_positions
from tierfit.inference.df.choice import combined_df
from tierfit.inference.measures.latent import mckelvey_zavoina
from tierfit.inference.measures.levels import design_effect, level_one_variance, level_shares
from tierfit.inference.weighted import hotelling
from tierfit.model.design import Design
from tierfit.result import Coefficient, Measures, WaldTest


def basic_measures(design: Design, estimates: Estimates, tests: Sequence[Coefficient]) -> Measures:
    """Among them Nakagawa and Schielzeth's R², in Johnson's form for random slopes."""
    if estimates.unbounded:
        return Measures()
    found: dict[str, Any] = {"wald": _wald(design, estimates, tests)}
    within = level_one_variance(design, estimates)
    if within is None or estimates.fixed_variance is None:
        return Measures(**found)
    fixed = max(estimates.fixed_variance, 0.0) * design.n_obs / (design.n_obs - 1)
    between = sum([group.mean_variance for group in estimates.random])
    total = fixed + between + within
    if design.spec.family in ("binomial", "ordinal"):
        found["r2_mckelvey_zavoina"] = mckelvey_zavoina(design, estimates, within)
    if design.groupings:
        found["levels"] = level_shares(design, estimates, within)
    if design.groupings and not (design.weights or design.times is not None):
        found["design_effect"] = design_effect(design, found["levels"])
    return Measures(
        r2_marginal=fixed / total,
        r2_conditional=(fixed + between) / total,
        icc_adjusted=between / (between + within),
        **found,
    )


def slopes_reference(
    design: Design, tests: Sequence[Coefficient], slopes: Sequence[int]
) -> tuple[float, float]:
    """The factor on the Wald F of all slopes, and its denominator df. NaN if there is no test."""
    if design.weights and design.groupings:
        return hotelling(design, len(slopes), min(tests[k].df or 0.0 for k in slopes))
    if any(tests[k].p_value is None for k in slopes):
        return math.nan, math.nan
    return 1.0, combined_df([tests[k].df or math.inf for k in slopes])


def _wald(design: Design, estimates: Estimates, tests: Sequence[Coefficient]) -> WaldTest | None:
    slopes = slope_positions(design, estimates)
    if not slopes:
        return None
    factor, df = slopes_reference(design, tests, slopes)
    if math.isnan(df):
        return None  # there are too few groups
    if isinstance(slopes, range):  # slices are quicker
        at = slice(slopes.start, None)
        values, covariance = estimates.coefficients[at], estimates.covariance[at, at]
    else:
        values, covariance = estimates.coefficients[slopes], estimates.covariance[slopes][:, slopes]
    _, solved, failed = lapack.dposv(covariance, values)
    statistic = float(values.dot(solved))
    if failed or not 0.0 <= statistic < 1e300:
        return None
    count = values.size
    if math.isinf(df):
        p_value = float(special.chdtrc(float(count), statistic))
        return WaldTest(statistic=statistic, df=count, p_value=p_value)
    p_value = float(special.fdtrc(count, df, factor * statistic / count))
    return WaldTest(statistic=statistic, df=count, p_value=p_value, df_den=df)
