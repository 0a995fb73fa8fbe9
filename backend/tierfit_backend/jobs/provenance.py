"""What a result was computed from, recorded when its job is queued."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from tierfit_worker.store.tables import Dataset, Job


class DataSource(BaseModel):
    dataset_id: str
    sha256: str = Field(description="Of the uploaded file.")
    read_options: dict[str, Any]


class Provenance(BaseModel):
    """With the job's `version` and its own request, all that is needed to compute it again."""

    specs: list[dict[str, Any]] = Field(description="The models that it fits or follows from.")
    data: list[DataSource]
    seed: int | None = Field(description="Null where nothing is drawn at random.")


def trace(jobs: Sequence[Job], datasets: Sequence[Dataset], seed: int | None) -> dict[str, Any]:
    sources = {
        each.id: DataSource(
            dataset_id=each.id, sha256=each.file_hash, read_options=each.read_options
        )
        for each in datasets
    }
    specs = [job.request for job in jobs if job.kind == "fit"]
    return Provenance(specs=specs, data=list(sources.values()), seed=seed).model_dump()
