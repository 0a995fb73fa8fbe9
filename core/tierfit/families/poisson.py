"""Counts whose variance is their mean μ."""

import math

from tierfit.families.description import (
    LIKELIHOOD_METHODS,
    QUASI_LIKELIHOOD_METHODS,
    Family,
    LevelOneVariance,
    RSpelling,
    Support,
)

POISSON = Family(
    name="poisson",
    title="Poisson",
    label="Count (Poisson)",
    notation="Poisson",
    ratio="rate ratio",
    support=Support.COUNTS,
    max_categories=None,
    is_linear=False,
    links=("log",),
    parts={},
    methods=(*LIKELIHOOD_METHODS, *QUASI_LIKELIHOOD_METHODS),
    parameters={},
    # The log-normal approximation, log(1 + variance / μ²).
    level_one=LevelOneVariance("link", lambda link, mean, _: math.log1p(1.0 / mean)),
    nests=None,
    in_r=RSpelling(
        fitter="glmer",
        family='poisson(link = "{link}")',
        weighted='quasipoisson(link = "{link}")',
        saturated="dpois({y}, {y}, log = TRUE)",
    ),
    kernel="tierfit.families.kernels.poisson:Poisson",
)
