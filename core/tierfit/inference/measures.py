"""Shares of variance (Nakagawa and Schielzeth's R², with Johnson's form for slopes)."""

import math

from tierfit.estimation.estimates import Estimates
from tierfit.families.links import LATENT_VARIANCES
from tierfit.model.design import Design
from tierfit.result import Measures


def variance_shares(design: Design, estimates: Estimates) -> Measures:
    within = level_one_variance(design, estimates)
    if within is None or estimates.fixed_variance is None or estimates.unbounded:
        return Measures()
    fixed = max(estimates.fixed_variance, 0.0) * design.n_obs / (design.n_obs - 1)
    between = sum(group.mean_variance for group in estimates.random)
    total = fixed + between + within
    return Measures(
        r2_marginal=fixed / total,
        r2_conditional=(fixed + between) / total,
        icc_adjusted=between / (between + within),
    )


def level_one_variance(design: Design, estimates: Estimates) -> float | None:
    """On the scale of η: the latent distribution's, or for counts the log-normal approximation."""
    family = design.spec.family
    if family == "gaussian":
        return estimates.residual_variance
    if family in ("binomial", "ordinal"):
        return LATENT_VARIANCES[design.spec.chosen_link]
    if family == "multinomial":
        return None
    return math.log1p(1.0 / design.outcome.values.mean() + 1.0 / (estimates.dispersion or math.inf))
