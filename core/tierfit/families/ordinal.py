"""Ordered categories, in a cumulative model."""

from tierfit.families.description import (
    LIKELIHOOD_METHODS,
    OF_THE_LATENT_RESPONSE,
    Family,
    RSpelling,
    Support,
)

ORDINAL = Family(
    name="ordinal",
    title="ordinal",
    label="Ordered categories (ordinal)",
    notation="Categorical",
    ratio="odds ratio",
    support=Support.ORDERED_CATEGORIES,
    max_categories=101,
    is_linear=False,
    links=("logit", "probit", "cloglog"),
    parts={},
    methods=LIKELIHOOD_METHODS,
    parameters={"thresholds": "θ"},
    level_one=OF_THE_LATENT_RESPONSE,
    nests=None,
    in_r=RSpelling(fitter="clmm", family=None, weighted=None, saturated=None),
    kernel="tierfit.families.kernels.ordinal:Ordinal",
)
