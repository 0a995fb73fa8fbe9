"""Outcome distributions. A family supplies a row's log-density and its derivatives."""

from tierfit.families.base import Distribution, Family
from tierfit.families.binomial import Binomial
from tierfit.families.gaussian import Gaussian
from tierfit.families.multinomial import Multinomial
from tierfit.families.negative_binomial import NegativeBinomial
from tierfit.families.ordinal import Ordinal
from tierfit.families.poisson import Poisson
from tierfit.model.design import Design

_FAMILIES: dict[str, type[Family]] = {
    "binomial": Binomial,
    "ordinal": Ordinal,
    "multinomial": Multinomial,
    "poisson": Poisson,
    "negative_binomial": NegativeBinomial,
}


def family_of(design: Design) -> Family:
    """The family of a model that is not gaussian."""
    return _FAMILIES[design.spec.family](design.spec.chosen_link, design.outcome.categories or ())


def distribution_of(design: Design) -> Distribution:
    return Gaussian() if design.spec.family == "gaussian" else family_of(design)
