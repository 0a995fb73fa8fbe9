"""What plots need beyond the other results. Their size does not grow with the rows."""

from pydantic import Field

from tierfit.result import Note, Printable, Record
from tierfit.schemas.diagnostics import Column
from tierfit.schemas.predictions import ABOUT_SCALE, Groups, Scale, Setting
from tierfit.schemas.request import Request


class CurvesRequest(Request):
    predictor: str | None = Field(
        None, max_length=1000, description="Along the axis. Left out: each one in turn."
    )
    moderator: str | None = Field(
        None,
        max_length=1000,
        description="A curve for each of its usual values. Left out: as the interactions suggest.",
    )
    groups: Groups = Field(
        "typical", description="`typical`: random effects at zero. `population`: averaged over."
    )
    scale: Scale = Field("response", description=ABOUT_SCALE)


class Curve(Record):
    """The expected outcome with its 95% interval. The lists follow the set's `at`."""

    moderator_at: str | float | None
    category: str | None = Field(description="Of an ordinal or multinomial outcome.")
    estimate: Column
    lower: Column
    upper: Column


class CurveSet(Record):
    predictor: str
    moderator: str | None
    at: list[float] | list[str]
    along_dates: bool = Field(False, description="`at` counts days since 1 January 1970.")
    curves: list[Curve]
    held: Setting = Field(description="Where the other predictors were held.")
    averaged_over: list[str] = Field(description="Factors whose categories count equally.")


class CurvesResult(Printable):
    quantity: str = Field(description="What the curves show, such as `Expected score`.")
    groups: Groups
    sets: list[CurveSet]
    notes: list[Note]


class GroupLinesRequest(Request):
    group: str | None = Field(None, max_length=1000, description="Left out: each grouping factor.")
    predictor: str | None = Field(
        None,
        max_length=1000,
        description="Left out: those with random slopes, or else one that varies within groups.",
    )
    lines: int = Field(60, ge=1, le=200, description="Of more groups, so many are drawn at random.")
    seed: int = Field(1, ge=0, lt=2**63, description="For that draw.")
    scale: Scale = Field("response", description=ABOUT_SCALE)


class Line(Record):
    """`x` holds values of the predictor, or positions among its categories."""

    label: str
    x: list[float]
    y: Column


class LineSet(Record):
    group: str
    n_groups: int
    predictor: str
    categories: list[str] | None = Field(description="Of a categorical predictor.")
    quantity: str = Field(description="What the lines show, such as `Expected score`.")
    lines: list[Line]
    typical: Line = Field(description="With every random effect at zero.")


class GroupLinesResult(Printable):
    sets: list[LineSet]
    notes: list[Note]


class ResidualPatternsRequest(Request):
    seed: int = Field(1, ge=0, lt=2**63, description="For quantile residuals, and for thinning.")


class Points(Record):
    x: list[float]
    y: list[float]


class Outlier(Record):
    label: str
    x: float
    y: float


class Pattern(Record):
    """The standardised residuals of the rows, or of one random effect."""

    group: str | None = Field(description="Null for the rows.")
    term: str | None
    n: int
    against: str = Field(description="What the `x` of `scatter` and `trend` is.")
    scatter: Points = Field(description="All residuals, or a random sample with the largest added.")
    trend: Points = Field(description="Means of all residuals, in bins of equal count.")
    normal: Points = Field(description="Normal quantiles and the sorted residuals, thinned.")
    outliers: list[Outlier] = Field(description="The largest few, if beyond ±2.5.")


class ResidualPatternsResult(Printable):
    patterns: list[Pattern]
    notes: list[Note]
