"""Coefficients on scales that compare across studies."""

from typing import Literal

from pydantic import Field

from tierfit.result import Note, Record, Tested
from tierfit.schemas.coefficient_tests import Held, Moderators, Name
from tierfit.schemas.request import Request


class StandardisedRequest(Request):
    """Coefficients for a change of one SD in each numeric predictor."""

    outcome: bool = Field(True, description="Whether to divide by the outcome's SD as well.")
    moderators: Moderators = "mean"


class StandardisedCoefficient(Record):
    """With its 95% interval, which takes the SDs as known."""

    term: str
    predictor_sd: float = Field(description="The product of its numeric variables' SDs, or 1.")
    estimate: float | None
    se: float | None
    lower: float | None
    upper: float | None


class StandardisedResult(Tested):
    """Every coefficient other than intercepts and thresholds."""

    outcome_scale: Literal["observed", "latent", "link"] = Field(
        description="Whose SD divides the coefficients; with `link`, none does."
    )
    outcome_sd: float | None
    coefficients: list[StandardisedCoefficient]
    moderators: Moderators = "zero"  # as in results that were stored without it
    held: Held = Field(default_factory=dict)
    notes: list[Note]


class HedgesRequest(Request):
    """Differences between arms in units of the total SD, between and within groups."""

    terms: list[Name] = Field(
        default_factory=list,
        max_length=100,
        description="Coefficients of 0/1 columns or categories. Left out: all such main effects.",
    )
    variance: Literal["unadjusted", "fitted"] = Field(
        "unadjusted",
        description="From a model with only the arms and random intercepts, or from this fit, "
        "whose covariates take variance away.",
    )


class HedgesG(Record):
    """One difference, with its 95% interval."""

    term: str
    difference: float
    total_sd: float
    sd_df: float = Field(description="The Satterthwaite df of the total variance.")
    g: float
    se: float
    lower: float
    upper: float


class HedgesResult(Tested):
    """One effect size a term."""

    variance: Literal["unadjusted", "fitted"]
    effects: list[HedgesG]
    notes: list[Note]
