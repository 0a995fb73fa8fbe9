"""Intervals and tests that come from maximising the likelihood again under a constraint."""

from typing import Literal

from pydantic import Field

from tierfit.result import Note, Printable, Record
from tierfit.schemas.coefficient_tests import Name
from tierfit.schemas.request import Request

ParameterKind = Literal["coefficient", "sd", "correlation"]


class ProfileRequest(Request):
    """Profile-likelihood intervals."""

    level: float = Field(0.95, ge=0.5, le=0.9999, description="The confidence level.")
    parameters: list[Name] = Field(
        default_factory=list,
        max_length=1000,
        description="Names such as `ses`, `sd(ses | school)`, `cor((Intercept), ses | school)` "
        "and `sd(residual)`. Left out: all.",
    )


class ProfileInterval(Record):
    """The values that a likelihood-ratio test would not reject."""

    parameter: str
    kind: ParameterKind
    estimate: float | None
    lower: float | None
    upper: float | None


class ProfileResult(Printable):
    """One interval a parameter."""

    level: float
    intervals: list[ProfileInterval]
    notes: list[Note]


class RandomTestsRequest(Request):
    """Likelihood-ratio tests of the random terms and of their correlations."""

    groups: list[Name] = Field(
        default_factory=list, max_length=10, description="The grouping factors. Left out: all."
    )


class RandomTest(Record):
    """The fit against the same model with less in one grouping's covariance matrix."""

    group: str
    dropped: Literal["term", "correlations", "group"]
    term: str | None = Field(description="The term that no longer varies, if one was dropped.")
    df: int = Field(description="The parameters dropped.")
    log_likelihood: float | None = Field(description="Of the simpler model.")
    statistic: float | None = None
    p_value: float | None = None
    chi_bar: bool = Field(description="The p-value is from ½χ²(df − 1) + ½χ²(df).")


class RandomTestsResult(Printable):
    """The tests, with the log-likelihood of the fit itself."""

    reml: bool
    log_likelihood: float
    tests: list[RandomTest]
    notes: list[Note]
