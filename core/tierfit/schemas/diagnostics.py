"""Checks of a fitted model."""

from typing import Literal

from pydantic import Field

from tierfit.result import Note, Printable, Record
from tierfit.schemas.request import Request

Column = list[float | None]


class ResidualsRequest(Request):
    seed: int = Field(
        1, ge=0, lt=2**63, description="For the quantile residuals of counts and categories."
    )


class GroupResiduals(Record):
    """One random effect, with an entry for each label."""

    term: str
    mode: Column
    standardised: Column = Field(description="The mode over its own sampling SD.")


class LevelResiduals(Record):
    group: str
    labels: list[str]
    effects: list[GroupResiduals]


class ResidualsResult(Printable):
    """Columns have an entry for each row of the table, null where it was not fitted."""

    seed: int
    fitted: Column | None = Field(description="Given the row's groups. None for categories.")
    raw: Column | None = Field(description="The outcome less `fitted`.")
    pearson: Column | None = Field(description="`raw` over the outcome's SD.")
    quantile: Column = Field(
        description="Near standard normal and independent if the model is right."
    )
    levels: list[LevelResiduals]
    notes: list[Note]


class InfluenceRequest(Request):
    group: str | None = Field(None, description="Left out: the factor with the fewest groups.")
    method: Literal["one_step", "refit"] = Field(
        "one_step", description="`one_step` holds the variances; `refit` estimates all anew."
    )


class Changes(Record):
    term: str
    se: float
    change: Column = Field(description="The estimate without each group, less that with it.")


class InfluenceResult(Printable):
    """Columns have an entry for each label."""

    group: str
    method: Literal["one_step", "refit"]
    labels: list[str]
    n_rows: list[int]
    cooks_distance: Column
    coefficients: list[Changes]
    notes: list[Note]


class CollinearityRequest(Request):
    pass


class Inflation(Record):
    term: str
    df: int = Field(description="The term's number of coefficients.")
    gvif: float | None
    se_factor: float | None = Field(description="GVIF^(1/(2 df)): how much wider intervals are.")


class CollinearityResult(Printable):
    terms: list[Inflation]
    notes: list[Note]


class OverdispersionRequest(Request):
    pass


class OverdispersionResult(Printable):
    pearson: float = Field(description="The sum of squared Pearson residuals.")
    df: float = Field(description="The rows, less the effective number of effects fitted.")
    ratio: float | None = Field(description="Near 1 without overdispersion.")
    alternative: str | None = Field(description="The model that the test compares with.")
    statistic: float | None = Field(description="Of the likelihood-ratio test.")
    p_value: float | None
    notes: list[Note]


class ProportionalOddsRequest(Request):
    pass


class ScoreTest(Record):
    term: str
    statistic: float | None
    df: int
    p_value: float | None


class ProportionalOddsResult(Printable):
    method: Literal["cluster_robust", "model_based"]
    overall: ScoreTest
    terms: list[ScoreTest]
    notes: list[Note]
