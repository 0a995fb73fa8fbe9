"""What jobs other than fits store as their request. The web process writes them."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, model_validator

from tierfit.schemas.bootstrap import BootstrapRequest
from tierfit.schemas.comparisons import MAX_MODELS
from tierfit.schemas.request import Request
from tierfit.schemas.studies import StudyPlan


class AnalysisOrder(BaseModel):
    """For a job whose kind is an analysis's name. `options` are the keys of its request."""

    fit_id: str
    options: dict[str, Any]
    new_dataset_id: str | None = None


class BootstrapOrder(BaseModel):
    """`options` hold the seed."""

    fit_id: str
    options: BootstrapRequest


class StudyOrder(BaseModel):
    """A plan with a `spec` draws on that model of the job's data set."""

    plan: StudyPlan
    fit_id: str | None


class ComparisonOrder(Request):
    """Fits to put side by side."""

    fit_ids: list[str] = Field(min_length=2, max_length=MAX_MODELS)
    titles: list[Annotated[str, Field(max_length=500)]] = Field(
        default_factory=list, description="What to call each fit, beside its number."
    )

    @model_validator(mode="after")
    def _titles_match_the_fits(self) -> Self:
        if self.titles and len(self.titles) != len(self.fit_ids):
            raise ValueError("Give as many titles as fits, or none.")
        return self
