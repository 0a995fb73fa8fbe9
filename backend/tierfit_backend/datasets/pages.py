from typing import Annotated

from fastapi import APIRouter, File, Request, Response

from tierfit.errors import InputError
from tierfit.tables.read import ReadOptions
from tierfit_backend.access import Window
from tierfit_backend.context import Context
from tierfit_backend.datasets import example, service
from tierfit_backend.datasets.schemas import DatasetUpload
from tierfit_backend.web.body_limit import too_large
from tierfit_backend.web.dependencies import CurrentContext, Paging
from tierfit_backend.web.templates import render, see

router = APIRouter()

_OPTION_FIELDS = ReadOptions.model_json_schema()["properties"]


@router.get("/")
def show_start(request: Request, window: Paging, context: CurrentContext) -> Response:
    return _start_page(request, context, window, ReadOptions())


@router.post("/datasets")
def upload_dataset(
    request: Request, upload: Annotated[DatasetUpload, File()], context: CurrentContext
) -> Response:
    try:
        return see(f"/datasets/{service.upload_dataset(context, upload=upload).id}")
    except InputError as error:
        return _start_page(request, context, Window(), upload, error=str(error))


@router.post("/example")
def open_example(context: CurrentContext) -> Response:
    dataset = service.create_dataset(
        context, name=example.NAME, content=example.example_csv(), options=ReadOptions()
    )
    return see(f"/datasets/{dataset.id}")


@router.post("/datasets/{dataset_id}/delete")
def delete_dataset(dataset_id: str, context: CurrentContext) -> Response:
    service.delete_dataset(context, dataset_id=dataset_id)
    return see("/")


def _start_page(
    request: Request,
    context: Context,
    window: Window,
    options: ReadOptions,
    error: str | None = None,
) -> Response:
    return render(
        request,
        "start.html",
        status=422 if error else 200,
        datasets=service.list_datasets(context, window=window),
        options=options.model_dump(exclude={"file", "project_id"}),
        option_fields=_OPTION_FIELDS,
        max_upload_mb=context.settings.max_upload_mb,
        too_large=too_large(context.settings.max_upload_mb),
        error=error,
    )
