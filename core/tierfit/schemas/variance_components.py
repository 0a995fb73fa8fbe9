"""The variance components with their Wald errors and intervals."""

from pydantic import Field

from tierfit.result import Note, Printable, Record
from tierfit.schemas.request import Request


class VarianceComponentsRequest(Request):
    """Errors and intervals of the variances and correlations, from the fit's curvature."""

    level: float = Field(0.95, ge=0.5, le=0.9999, description="The intervals' confidence level.")


class Variance(Record):
    """One variance and its root. The interval is symmetric on the log scale."""

    group: str | None = Field(description="Null for the residual.")
    term: str | None
    variance: float
    se: float | None
    lower: float | None
    upper: float | None
    sd: float
    sd_se: float | None
    sd_lower: float | None
    sd_upper: float | None


class Correlation(Record):
    """Two effects of one grouping. The interval and the test against zero use Fisher's z."""

    group: str
    terms: tuple[str, str]
    covariance: float
    covariance_se: float | None = None
    correlation: float | None = None
    se: float | None = None
    lower: float | None = None
    upper: float | None = None
    statistic: float | None = None
    p_value: float | None = None


class VarianceComponentsResult(Printable):
    """Every variance, the residual last, and every correlation that was estimated."""

    level: float
    variances: list[Variance]
    correlations: list[Correlation]
    notes: list[Note]
