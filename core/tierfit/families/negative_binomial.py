"""Counts with mean μ and variance μ + αμ², where α = 1 / θ."""

import math

from tierfit.families.description import (
    LIKELIHOOD_METHODS,
    Family,
    LevelOneVariance,
    RSpelling,
    Support,
)
from tierfit.families.poisson import POISSON

NEGATIVE_BINOMIAL = Family(
    name="negative_binomial",
    title="negative binomial",
    label="Count (negative binomial)",
    notation="NegBin",
    ratio="rate ratio",
    support=Support.COUNTS,
    max_categories=None,
    is_linear=False,
    links=("log",),
    parts={},
    methods=LIKELIHOOD_METHODS,
    parameters={"dispersion": "θ"},
    # The log-normal approximation, log(1 + variance / μ²).
    level_one=LevelOneVariance("link", lambda link, mean, alpha: math.log1p(1.0 / mean + alpha)),
    nests=POISSON,
    in_r=RSpelling(fitter="glmmTMB", family="glmmTMB::nbinom2", weighted=None, saturated=None),
    kernel="tierfit.families.kernels.negative_binomial:NegativeBinomial",
)
