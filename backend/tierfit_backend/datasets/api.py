from typing import Annotated

from fastapi import APIRouter, Depends, File, Query, Request, Response
from fastapi.routing import APIRoute
from starlette.routing import Match
from starlette.types import Scope

from tierfit_backend.access import Page
from tierfit_backend.datasets import service, timeline, versions
from tierfit_backend.datasets.download import MEDIA_TYPES, TableFormat, table_name, write_table
from tierfit_backend.datasets.intake import UploadRoute
from tierfit_backend.datasets.schemas import (
    DatasetFilter,
    DatasetListed,
    DatasetRead,
    DatasetRows,
    DatasetUpdate,
    DatasetUpload,
    HistoryRead,
)
from tierfit_backend.web.body_limit import sends_json
from tierfit_backend.web.dependencies import CurrentContext, EditingContext
from tierfit_backend.web.downloads import attachment
from tierfit_worker.store.files import load_table

router = APIRouter(prefix="/datasets", tags=["datasets"], route_class=UploadRoute)

_FILES: dict[str, object] = {media.partition(";")[0]: {} for media in MEDIA_TYPES.values()}


class _RowsRoute(APIRoute):
    """Takes the requests with a JSON body, and leaves forms to another route of the same path."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        if scope["type"] == "http" and sends_json(Request(scope)):
            return super().matches(scope)
        return Match.NONE, {}


async def _body_of(request: Request) -> bytes:
    return await request.body()


def upload_rows(body: Annotated[bytes, Depends(_body_of)], context: CurrentContext) -> DatasetRead:
    # FastAPI would parse a declared body on the event loop, and this one may be large.
    return DatasetRead.model_validate(service.upload_rows(context, body=body))


# OpenAPI has one operation for a path and method, so the next route describes this body too.
router.add_api_route(
    "",
    upload_rows,
    methods=["POST"],
    status_code=201,
    include_in_schema=False,
    route_class_override=_RowsRoute,
)
_ROWS_BODY = {"content": {"application/json": {"schema": DatasetRows.model_json_schema()}}}


@router.post("", status_code=201, openapi_extra={"requestBody": _ROWS_BODY})
def upload_dataset(
    upload: Annotated[DatasetUpload, File()], context: CurrentContext
) -> DatasetRead:
    """Store a table, sent as a file or as rows in JSON, and describe its columns."""
    # Plain `def`: parsing blocks, so it must stay off the event loop.
    return DatasetRead.model_validate(service.upload_dataset(context, upload=upload))


@router.get("")
def list_datasets(
    query: Annotated[DatasetFilter, Query()], context: CurrentContext
) -> Page[DatasetListed]:
    """Newest first. Each version that a step in the pages has made is listed, unless `current`."""
    return service.list_datasets(
        context,
        window=query,
        project_id=query.project_id,
        search=query.search,
        sha256=query.sha256,
        all_versions=not query.current,
    )


@router.get("/{dataset_id}")
def read_dataset(dataset_id: str, context: CurrentContext) -> DatasetRead:
    """A data set with its columns and notes, as its upload answered."""
    return DatasetRead.model_validate(service.get_dataset(context, dataset_id=dataset_id))


@router.patch("/{dataset_id}")
def rename_dataset(dataset_id: str, body: DatasetUpdate, context: CurrentContext) -> DatasetRead:
    """Rename a data set, in all its versions."""
    versions.rename_dataset(context, dataset_id=dataset_id, name=body.name)
    return read_dataset(dataset_id, context)


@router.get("/{dataset_id}/history")
def read_history(dataset_id: str, context: CurrentContext) -> HistoryRead:
    """All versions of the data set to which this one belongs, each with its steps in words."""
    return timeline.read_history(context, dataset_id=dataset_id)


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
    """Delete a data set with its file and its fits. Any other versions of it stay."""
    versions.delete_version(context, dataset_id=dataset_id)
