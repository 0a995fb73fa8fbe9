"""Binary outcomes, and successes out of trials."""

from tierfit.families.description import (
    LIKELIHOOD_METHODS,
    OF_THE_LATENT_RESPONSE,
    QUASI_LIKELIHOOD_METHODS,
    Family,
    RSpelling,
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
    parts={},
    methods=(*LIKELIHOOD_METHODS, *QUASI_LIKELIHOOD_METHODS),
    parameters={},
    level_one=OF_THE_LATENT_RESPONSE,
    nests=None,
    in_r=RSpelling(
        fitter="glmer",
        family='binomial(link = "{link}")',
        weighted='quasibinomial(link = "{link}")',
        saturated="dbinom(round({y} * weights(model)), weights(model), {y}, log = TRUE)",
    ),
    kernel="tierfit.families.kernels.binomial:Binomial",
)
