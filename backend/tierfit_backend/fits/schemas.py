from pydantic import Field

from tierfit.model.spec import Spec
from tierfit.result import FitResult
from tierfit.schemas.request import Request
from tierfit_backend.access import Window
from tierfit_backend.jobs.schemas import JobRead


class FitCreate(Request):
    dataset_id: str
    spec: Spec


class FitFilter(Window):
    dataset_id: str | None = Field(None, description="Only the fits on this data set.")


class FitRead(JobRead):
    """A fit as a job. `result` is there once it has succeeded."""

    dataset_id: str
    spec: Spec = Field(validation_alias="request")
    result: FitResult | None
