from typing import Annotated

from fastapi import APIRouter, File, Query, Response

from tierfit_backend.access import Page
from tierfit_backend.datasets import service
from tierfit_backend.datasets.download import MEDIA_TYPES, TableFormat, table_name, write_table
from tierfit_backend.datasets.intake import UploadRoute
from tierfit_backend.datasets.schemas import (
    DatasetFilter,
    DatasetRead,
    DatasetSummary,
    DatasetUpload,
)
from tierfit_backend.web.dependencies import CurrentContext, EditingContext
from tierfit_backend.web.downloads import attachment
from tierfit_worker.store.files import load_table

router = APIRouter(prefix="/datasets", tags=["datasets"], route_class=UploadRoute)

_FILES: dict[str, object] = {media.partition(";")[0]: {} for media in MEDIA_TYPES.values()}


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


@router.get("/{dataset_id}/table", response_class=Response, responses={200: {"content": _FILES}})
def download_table(
    dataset_id: str, context: EditingContext, format: TableFormat = "csv"
) -> Response:
    """Every row, for the project's editors and owner. Parquet keeps the order of categories."""
    dataset = service.get_dataset(context, dataset_id=dataset_id)
    pieces = write_table(load_table(context.database, dataset), format)
    return attachment(pieces, MEDIA_TYPES[format], table_name(dataset, format))


@router.delete("/{dataset_id}", status_code=204)
def delete_dataset(dataset_id: str, context: CurrentContext) -> None:
    """Delete a data set with its file and its fits."""
    service.delete_dataset(context, dataset_id=dataset_id)
