from pydantic import AliasPath, Field

from tierfit.schemas.bootstrap import BootstrapRequest, BootstrapResult
from tierfit_backend.access import Window
from tierfit_backend.jobs.schemas import JobSummary


class BootstrapFilter(Window):
    fit_id: str | None = Field(None, description="Only the bootstraps of this fit.")


class BootstrapSummary(JobSummary):
    """A bootstrap as a job. Its `options` hold the seed."""

    fit_id: str = Field(validation_alias=AliasPath("request", "fit_id"))
    options: BootstrapRequest = Field(validation_alias=AliasPath("request", "options"))


class BootstrapRead(BootstrapSummary):
    """`result` is there once it has succeeded."""

    result: BootstrapResult | None
