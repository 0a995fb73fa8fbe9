"""One model over many subgroups or outcomes."""

from typing import Self

from pydantic import Field, model_validator

from tierfit.model.spec import Spec
from tierfit.result import FitResult, Note, Record, Result
from tierfit.schemas.request import Request

MAX_FITS = 1000
MAX_COEFFICIENTS = 50_000


class BatchRequest(Request):
    """The model is fitted for each subgroup and each outcome."""

    spec: Spec
    by: str | None = Field(None, description="The column whose values are the subgroups.")
    outcomes: list[str] = Field(
        default_factory=list,
        max_length=MAX_FITS,
        description="Columns, or names of plausible values. Each in turn takes the place of the "
        "name on the formula's left side.",
    )

    @model_validator(mode="after")
    def _names_many_fits(self) -> Self:
        if self.by is None and not self.outcomes:
            raise ValueError("Name the column of subgroups in `by`, some `outcomes`, or both.")
        if len(set(self.outcomes)) < len(self.outcomes):
            raise ValueError("`outcomes` must list each outcome once.")
        return self


class LeftOut(Record):
    """What a fit did not use of its subgroup, for a missing value, a zero weight or no trials."""

    rows: int
    groups: dict[str, int] = Field(description="By grouping factor, those that lost every row.")


class BatchFit(Record):
    """One subgroup and outcome. It has either a result or an error."""

    subgroup: str | None = Field(description="Null without `by`.")
    outcome: str
    result: FitResult | None = None
    left_out: LeftOut | None = Field(None, description="Null without a result.")
    error: str | None = Field(None, description="Why it could not be fitted.")


class BatchChunk(Record):
    """The fits from `start` on, each with the categories of its categorical variables in order."""

    start: int
    fits: list[BatchFit]
    categories: list[dict[str, list[str]]]


class BatchResult(Result):
    """The fits by outcome, and within each by subgroup."""

    formula: str
    by: str | None
    outcomes: list[str]
    fits: list[BatchFit]
    n_without_subgroup: int | None = Field(
        None, description="Rows that no model used, because `by` is missing. Null without `by`."
    )
    notes: list[Note]
