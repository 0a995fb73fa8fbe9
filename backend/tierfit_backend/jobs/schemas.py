from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from tierfit.schemas.request import Request
from tierfit_backend.jobs.provenance import Provenance
from tierfit_backend.names import MAX_NAME_LENGTH
from tierfit_worker.store.tables import Status


class JobSummary(BaseModel):
    """A job of any kind, without its result."""

    model_config = ConfigDict(from_attributes=True)

    id: str
    kind: str
    name: str | None = Field(description="What a user has called it, if anything.")
    project_id: str
    dataset_id: str | None
    status: Status
    progress: float = Field(description="From 0 to 1.")
    seconds_left: float | None = Field(description="An estimate, for a job that runs in chunks.")
    compiling: bool = Field(description="Its worker is still compiling the numerical core.")
    error: str | None = Field(description="Why it failed.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    version: str | None = Field(description="The release of tierfit that computed the result.")
    provenance: Provenance | None


class JobRead(JobSummary):
    """A job of any kind."""

    result: Any


class JobChange(Request):
    name: str | None = Field(
        description=f"At most {MAX_NAME_LENGTH} characters. Null takes the name away."
    )
