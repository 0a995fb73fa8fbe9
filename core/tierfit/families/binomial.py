"""Binary outcomes, and successes out of trials."""

from tierfit.families.description import (
    LIKELIHOOD_METHODS,
    OF_THE_LATENT_RESPONSE,
    QUASI_LIKELIHOOD_METHODS,
    Family,
    Support,
)

BINOMIAL = Family(
    name="binomial",
    title="binomial",
    label="Yes or no, or successes (binomial)",
    notation="Binomial",
    ratio="odds ratio",
    support=Support.SUCCESSES,
    max_categories=2,
    is_linear=False,
    links=("logit", "probit", "cloglog"),
    methods=(*LIKELIHOOD_METHODS, *QUASI_LIKELIHOOD_METHODS),
    parameters={},
    level_one=OF_THE_LATENT_RESPONSE,
    nests=None,
    kernel="tierfit.families.kernels.binomial:Binomial",
)
