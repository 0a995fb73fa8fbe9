from pydantic import AliasPath, Field

from tierfit.schemas.comparisons import ComparisonResult
from tierfit_backend.jobs.schemas import JobSummary


class ComparisonSummary(JobSummary):
    """A comparison as a job. Its `dataset_id` is that of the first fit."""

    fit_ids: list[str] = Field(validation_alias=AliasPath("request", "fit_ids"))


class ComparisonRead(ComparisonSummary):
    """`result` is there once it has succeeded."""

    result: ComparisonResult | None
