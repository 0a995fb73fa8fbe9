from typing import Any, Generic, TypeVar

from pydantic import AliasPath, BaseModel, Field

from tierfit.analyses import Analysis
from tierfit.schemas.predictions import PredictionsRequest
from tierfit_backend.access import Window
from tierfit_backend.jobs.schemas import JobSummary

Result = TypeVar("Result")


class PredictionsCreate(PredictionsRequest):
    dataset_id: str | None = Field(None, description="Predict the rows of this data set.")


def request_type(analysis: Analysis) -> type[BaseModel]:
    """Return what the service takes for an analysis, which may be more than the library does."""
    return PredictionsCreate if analysis.name == "predictions" else analysis.request


class AnalysisKind(BaseModel):
    """An analysis that can be asked for."""

    name: str
    title: str
    help: str
    families: list[str] = Field(description="Those for which it is defined.")
    needs_groups: bool = Field(description="It is defined only with a random term.")


class AnalysisFilter(Window):
    fit_id: str | None = Field(None, description="Only the analyses of this fit.")
    kind: str | None = Field(None, description="Only the analyses of this name.")


class AnalysisSummary(JobSummary):
    """An analysis as a job, whose `kind` is the analysis's name."""

    fit_id: str = Field(validation_alias=AliasPath("request", "fit_id"))
    options: dict[str, Any] = Field(validation_alias=AliasPath("request", "options"))
    new_dataset_id: str | None = Field(
        validation_alias=AliasPath("request", "new_dataset_id"),
        description="The data set whose rows were predicted, if not the fit's own.",
    )


class AnalysisRead(AnalysisSummary, Generic[Result]):
    """`result` is there once it has succeeded."""

    result: Result | None

    @classmethod
    def model_parametrized_name(cls, params: tuple[Any, ...]) -> str:
        """Its name in the API's description, such as `PredictionsResultJob`."""
        result = params[0].__name__
        return "AnalysisRead" if result == "dict" else f"{result}Job"
