"""The measures that come with every fit, because they cost next to nothing."""

import math
from typing import Any

from scipy import special
from scipy.linalg import lapack

from tierfit.estimation.estimates import Estimates
from tierfit.estimation.objective import FittedObjective
from tierfit.inference.measures.latent import mckelvey_zavoina
from tierfit.inference.measures.levels import design_effect, level_one_variance, level_shares
from tierfit.inference.rounding import is_noise
from tierfit.inference.slopes_test import slopes_hypothesis, slopes_reference
from tierfit.model.design import Design
from tierfit.result import Measures, WaldTest


def basic_measures(design: Design, estimates: Estimates, objective: FittedObjective) -> Measures:
    """Return the Wald test of all slopes, the variance partition, the ICC and R².

    Marginal and conditional R² are Nakagawa and Schielzeth's, in Johnson's form for random slopes.
    """
    if estimates.unbounded:
        return Measures()
    wald = _wald(design, estimates)
    measures: dict[str, Any] = {"wald": wald}
    within = level_one_variance(design, estimates)
    if within is None or estimates.fixed_variance is None:
        return Measures(**measures)
    fixed = max(estimates.fixed_variance, 0.0) * design.n_obs / (design.n_obs - 1)
    if wald and wald.statistic == 0.0:
        fixed = 0.0  # and not what rounding leaves of it
    between = sum([group.mean_variance for group in estimates.random])
    total = fixed + between + within
    if design.family.has_latent_response:
        measures["r2_mckelvey_zavoina"] = mckelvey_zavoina(objective, within)
    if design.groupings:
        measures["levels"] = level_shares(design, estimates, within)
    if design.groupings and not (design.weights or design.series):
        measures["design_effect"] = design_effect(design, measures["levels"])
    return Measures(
        r2_marginal=fixed / total,
        r2_conditional=(fixed + between) / total,
        icc_adjusted=between / (between + within),
        **measures,
    )


def _wald(design: Design, estimates: Estimates) -> WaldTest | None:
    hypothesis = slopes_hypothesis(design, estimates)
    if not len(hypothesis):
        return None
    factor, df = slopes_reference(design, estimates, hypothesis)
    if math.isnan(df):
        return None  # there are too few groups
    values = hypothesis.dot(estimates.coefficients)
    covariance = hypothesis.dot(estimates.covariance).dot(hypothesis.T)
    _, solved, failed = lapack.dposv(covariance, values)
    statistic = float(values.dot(solved))
    if failed or not 0.0 <= statistic < 1e300:
        return None
    if is_noise(math.sqrt(statistic), 1.0):
        statistic = 0.0
    count = values.size
    if math.isinf(df):
        p_value = float(special.chdtrc(float(count), statistic))
        return WaldTest(statistic=statistic, df=count, p_value=p_value)
    p_value = float(special.fdtrc(count, df, factor * statistic / count))
    return WaldTest(statistic=statistic, df=count, p_value=p_value, df_den=df)
