from typing import Annotated

from fastapi import APIRouter, File, Query

from tierfit_backend.access import Page
from tierfit_backend.datasets import service
from tierfit_backend.datasets.schemas import (
    DatasetFilter,
    DatasetRead,
    DatasetSummary,
    DatasetUpload,
)
from tierfit_backend.web.dependencies import CurrentContext

router = APIRouter(prefix="/datasets", tags=["datasets"])


@router.post("", status_code=201)
def upload_dataset(
    upload: Annotated[DatasetUpload, File()], context: CurrentContext
) -> DatasetRead:
    """Store a table and describe its columns."""
    # Plain `def`: parsing blocks, so it must stay off the event loop.
    return DatasetRead.model_validate(service.upload_dataset(context, upload=upload))


@router.get("")
def list_datasets(
    query: Annotated[DatasetFilter, Query()], context: CurrentContext
) -> Page[DatasetSummary]:
    return service.list_datasets(context, window=query, project_id=query.project_id)


@router.get("/{dataset_id}")
def read_dataset(dataset_id: str, context: CurrentContext) -> DatasetRead:
    return DatasetRead.model_validate(service.get_dataset(context, dataset_id=dataset_id))


@router.delete("/{dataset_id}", status_code=204)
def delete_dataset(dataset_id: str, context: CurrentContext) -> None:
    """Delete a data set with its file and its fits."""
    service.delete_dataset(context, dataset_id=dataset_id)
