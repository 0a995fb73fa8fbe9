"""Positive amounts with mean μ and variance αμ², where α = 1 / ν and ν is the shape."""

import math

from tierfit.families.description import (
    LIKELIHOOD_METHODS,
    Family,
    LevelOneVariance,
    RSpelling,
    Support,
)

GAMMA = Family(
    name="gamma",
    title="gamma",
    label="Positive and skewed (gamma)",
    notation="Gamma",
    ratio="mean ratio",
    support=Support.POSITIVE,
    max_categories=None,
    is_linear=False,
    links=("log",),
    parts={},
    methods=LIKELIHOOD_METHODS,
    parameters={"dispersion": "ν"},
    # The log-normal approximation, log(1 + variance / μ²).
    level_one=LevelOneVariance("link", lambda link, mean, alpha: math.log1p(alpha)),
    nests=None,
    in_r=RSpelling(
        fitter="glmmTMB", family='Gamma(link = "{link}")', weighted=None, saturated=None
    ),
    kernel="tierfit.families.kernels.gamma:Gamma",
)
