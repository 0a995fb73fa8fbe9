"""What jobs that follow a fit store as their request. The web process writes them."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from tierfit.schemas.comparisons import MAX_MODELS


class AnalysisOrder(BaseModel):
    """For a job whose kind is an analysis's name. `options` are the keys of its request."""

    fit_id: str
    options: dict[str, Any]
    new_dataset_id: str | None = None


class ComparisonOrder(BaseModel):
    """Fits to put side by side."""

    model_config = ConfigDict(extra="forbid")

    fit_ids: list[str] = Field(min_length=2, max_length=MAX_MODELS)
