"""What a family is, as forms, checks, reports, exports and studies need to know it."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from tierfit.families.links import LATENT_VARIANCES, LinkName, PartLink

MethodName = Literal["auto", "reml", "ml", "laplace", "agq", "em", "mql", "pql"]
LIKELIHOOD_METHODS: tuple[MethodName, ...] = ("auto", "ml", "laplace", "agq")
QUASI_LIKELIHOOD_METHODS: tuple[MethodName, ...] = ("mql", "pql")

# Each is also a field of a fit's result, and a key of a study's generator.
ParameterName = Literal["residual_variance", "thresholds", "dispersion"]


class Support(Enum):
    """The values that an outcome may take."""

    REAL = auto()
    POSITIVE = auto()
    COUNTS = auto()
    SUCCESSES = auto()  # one of two categories, or a number of successes in known trials
    ORDERED_CATEGORIES = auto()
    UNORDERED_CATEGORIES = auto()


@dataclass(frozen=True)
class LevelOneVariance:
    """The rows' variance on the scale of the linear predictor, behind the ICC and R².

    scale    `observed` if that is the outcome's own scale, `latent` if the outcome is a continuous
             response cut into categories, and `link` if the variance is only an approximation
    formula  takes the link, the mean of the observed outcomes, and the residual variance or
             1 / dispersion. It may use the mean only if the scale is `link`
    """

    scale: Literal["observed", "latent", "link"]
    formula: Callable[[LinkName, float, float], float]


OF_THE_LATENT_RESPONSE = LevelOneVariance("latent", lambda link, *_: LATENT_VARIANCES[link])


@dataclass(frozen=True, kw_only=True)
class RSpelling:
    """How an exported script fits the family in R.

    fitter     the function for a model with groups, or `poisson_form` for the Poisson form of a
               multinomial model. Only `glmmTMB` is given a dispersion formula, and the script
               expects the function to maximise the same likelihood as tierfit
    family     its `family` argument, with `{link}` for the link's name; None if it takes none
    weighted   the family with which `glm` accepts weights that are not whole numbers; None if
               neither `glm` nor WeMix has this family
    saturated  a row's log-density at its own value `{y}`, which glmer's quadrature leaves out;
               None for other fitters
    """

    fitter: Literal["lmer", "glmer", "glmmTMB", "clmm", "poisson_form"]
    family: str | None
    weighted: str | None
    saturated: str | None


@dataclass(frozen=True, kw_only=True)
class Family:
    """A distribution of the outcome. No field has a default, so none can be forgotten.

    name            in a specification
    title           within a sentence
    label           in a menu of kinds of outcome
    notation        in an equation, as in y ∼ NegBin(μ, θ)
    ratio           what exp(coefficient) is called under a log or logit link
    support         the valid outcomes
    max_categories  None if the outcome is always a number
    is_linear       the outcome is the linear predictor plus a normal residual, so the likelihood
                    has a closed form
    links           the usual one first
    parts           further linear predictors that may hold random effects, each with its link,
                    such as the `zero` part of a two-part model
    methods         the estimators that can fit it
    parameters      those beside the coefficients and the random effects' covariances, each with
                    its symbol. The larger a `dispersion`, the less the outcome varies
    level_one       None if the outcome has no single scale
    nests           the family that remains at the boundary 1 / dispersion = 0, if there is one
    in_r            its spelling in R
    kernel          `module:class` of its `Distribution`, which is imported only to compute
    """

    name: str
    title: str
    label: str
    notation: str
    ratio: str | None
    support: Support
    max_categories: int | None
    is_linear: bool
    links: tuple[LinkName, ...]
    parts: Mapping[str, LinkName]
    methods: tuple[MethodName, ...]
    parameters: Mapping[ParameterName, str]
    level_one: LevelOneVariance | None
    nests: "Family | None"
    in_r: RSpelling
    kernel: str

    def part_links(self, with_formula: Container[str]) -> dict[str, PartLink]:
        """Return the link of each predictor beside the mean, by name. A dispersion comes last."""
        links: dict[str, PartLink] = dict(self.parts)
        if self.has_dispersion:
            can_be_infinite = self.nests is not None and "dispersion" not in with_formula
            links["dispersion"] = "inverse_root" if can_be_infinite else "log"
        return links

    @property
    def is_continuous(self) -> bool:
        """Whether the likelihood is a density, and not a probability."""
        return self.support in (Support.REAL, Support.POSITIVE)

    @property
    def is_count(self) -> bool:
        """Whether the outcome counts events, without an upper limit."""
        return self.support is Support.COUNTS

    @property
    def takes_trials(self) -> bool:
        """Whether the outcome is an event or its absence, or `cbind(successes, failures)`."""
        return self.support is Support.SUCCESSES

    @property
    def takes_categories(self) -> bool:
        """Whether a single column as the outcome is read as categories."""
        return self.max_categories is not None

    @property
    def is_polytomous(self) -> bool:
        """Whether the outcome has a probability for each category, in place of a mean."""
        return self.support in (Support.ORDERED_CATEGORIES, Support.UNORDERED_CATEGORIES)

    @property
    def has_predictor_per_category(self) -> bool:
        """Whether each category but the reference has a linear predictor of its own."""
        return self.support is Support.UNORDERED_CATEGORIES

    @property
    def has_thresholds(self) -> bool:
        """Whether the model is cumulative, with thresholds in place of an intercept."""
        return "thresholds" in self.parameters

    @property
    def has_dispersion(self) -> bool:
        """Whether a dispersion is estimated."""
        return "dispersion" in self.parameters

    @property
    def has_latent_response(self) -> bool:
        """Whether the categories are the intervals of one continuous response."""
        return self.level_one is not None and self.level_one.scale == "latent"
