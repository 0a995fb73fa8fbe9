from collections.abc import Sequence
from io import BytesIO
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, File, Form, Request, Response

from tierfit.errors import InputError
from tierfit.schemas.comparisons import MAX_MODELS
from tierfit.tables.formats.workbook import sheet_names
from tierfit.tables.read import ReadOptions
from tierfit_backend.access import Window
from tierfit_backend.batches.service import BATCHES
from tierfit_backend.builder.form import CHOICES, Draft
from tierfit_backend.comparisons.procedure import compare_oldest_first
from tierfit_backend.context import Context
from tierfit_backend.datasets import example, service
from tierfit_backend.datasets.derived import usual_overview
from tierfit_backend.datasets.intake import UploadRoute
from tierfit_backend.datasets.origin import origin_of
from tierfit_backend.datasets.schemas import DatasetRead, DatasetUpload
from tierfit_backend.datasets.shown_values import ShownValues
from tierfit_backend.fits.service import list_fits
from tierfit_backend.web.body_limit import too_large
from tierfit_backend.web.dependencies import CurrentContext, Paging
from tierfit_backend.web.templates import render, see
from tierfit_worker.store.files import load_file
from tierfit_worker.store.tables import Dataset

router = APIRouter(route_class=UploadRoute)

_OPTION_FIELDS = ReadOptions.model_json_schema()["properties"]


@router.get("/")
def show_start(request: Request, window: Paging, context: CurrentContext) -> Response:
    return _start_page(request, context, window, upload_form(context, ReadOptions()))


@router.post("/datasets")
def upload_dataset(
    request: Request, upload: Annotated[DatasetUpload, File()], context: CurrentContext
) -> Response:
    try:
        return see(f"/datasets/{service.upload_dataset(context, upload=upload).id}")
    except InputError as error:
        form = upload_form(context, upload, project_id=upload.project_id, error=str(error))
        return _start_page(request, context, Window(), form)


@router.post("/example")
def open_example(context: CurrentContext) -> Response:
    dataset = service.create_dataset(
        context, name=example.NAME, file=BytesIO(example.example_csv()), options=ReadOptions()
    )
    draft = Draft.of(next(iter(example.MODELS.values()))).as_json()
    return see(f"/datasets/{dataset.id}/model?{urlencode({'draft': draft})}")


@router.get("/datasets/{dataset_id}")
def show_data(request: Request, dataset_id: str, context: CurrentContext) -> Response:
    row = service.get_dataset(context, dataset_id=dataset_id)
    values = {"overview": usual_overview(context, row), "origin": origin_of(context, row)}
    return dataset_page(request, context, row, "datasets/data.html", **values)


@router.get("/datasets/{dataset_id}/models")
def show_models(
    request: Request, dataset_id: str, window: Paging, context: CurrentContext
) -> Response:
    return _models_page(request, context, dataset_id, window)


@router.post("/datasets/{dataset_id}/models")
def compare_models(
    request: Request,
    dataset_id: str,
    window: Paging,
    fit_ids: Annotated[list[str], Form(default_factory=list)],
    context: CurrentContext,
) -> Response:
    service.get_dataset(context, dataset_id=dataset_id)
    try:
        if not 2 <= len(set(fit_ids)) <= MAX_MODELS:
            raise InputError(f"Tick from 2 to {MAX_MODELS} models to compare.")
        return see(f"/jobs/{compare_oldest_first(context, fit_ids).id}")
    except InputError as error:
        return _models_page(request, context, dataset_id, window, fit_ids, str(error))


@router.get("/datasets/{dataset_id}/reading")
def show_reading(request: Request, dataset_id: str, context: CurrentContext) -> Response:
    row = service.get_dataset(context, dataset_id=dataset_id)
    return _reading_page(request, context, row, ReadOptions(**row.read_options))


@router.post("/datasets/{dataset_id}/reading")
def read_again(
    request: Request,
    dataset_id: str,
    options: Annotated[ReadOptions, Form()],
    context: CurrentContext,
) -> Response:
    row = service.get_dataset(context, dataset_id=dataset_id)
    try:
        dataset = service.create_dataset(
            context,
            name=row.name,
            file=BytesIO(_original(context, row)),
            options=options,
            project_id=row.project_id,
        )
    except InputError as error:
        return _reading_page(request, context, row, options, str(error))
    return see(f"/datasets/{dataset.id}")


@router.post("/datasets/{dataset_id}/delete")
def delete_dataset(dataset_id: str, context: CurrentContext) -> Response:
    service.delete_dataset(context, dataset_id=dataset_id)
    return see("/")


def dataset_page(
    request: Request, context: Context, row: Dataset, template: str, **values: Any
) -> Response:
    """A page in a data set's layout. One with an `error` or `questions` has the status 422."""
    dataset = DatasetRead.model_validate(row)
    return render(
        request,
        template,
        status=422 if values.get("error") or values.get("questions") else 200,
        dataset=dataset,
        editable=service.may_edit(context, project_id=row.project_id),
        shown={column.name: ShownValues(column) for column in dataset.columns},
        **values,
    )


def upload_form(
    context: Context,
    options: ReadOptions,
    *,
    project_id: str | None = None,
    error: str | None = None,
) -> dict[str, Any]:
    """What the template's macro of that name needs."""
    return {
        "options": options.model_dump(exclude={"file", "project_id"}),
        "option_fields": _OPTION_FIELDS,
        "max_mb": context.settings.max_upload_mb,
        "too_large": too_large(context.settings.max_upload_mb),
        "project_id": project_id,
        "error": error,
    }


def _original(context: Context, row: Dataset) -> bytes:
    if row.derivation:
        raise InputError("This data set was prepared from another, so it has no file to read.")
    return load_file(context.database, row, "original")


def _reading_page(
    request: Request, context: Context, row: Dataset, options: ReadOptions, error: str | None = None
) -> Response:
    has_sheets = any(note["code"] == "other_sheets" for note in row.notes)
    return dataset_page(
        request,
        context,
        row,
        "datasets/reading.html",
        options=options.model_dump(),
        option_fields=_OPTION_FIELDS,
        sheets=sheet_names(_original(context, row)) if has_sheets else [],
        error=error,
    )


def _start_page(
    request: Request, context: Context, window: Window, upload: dict[str, Any]
) -> Response:
    datasets, status = (
        service.list_datasets(context, window=window),
        422 if upload["error"] else 200,
    )
    return render(request, "start.html", status=status, datasets=datasets, upload=upload)


def _models_page(
    request: Request,
    context: Context,
    dataset_id: str,
    window: Window,
    ticked: Sequence[str] = (),
    error: str | None = None,
) -> Response:
    row = service.get_dataset(context, dataset_id=dataset_id)
    fits = list_fits(context, window=window, dataset_id=dataset_id)
    batches = BATCHES.page(context, window=window, dataset_id=dataset_id)
    values = {
        "fits": fits,
        "batches": batches,
        "choices": CHOICES,
        "ticked": ticked,
        "error": error,
    }
    return dataset_page(request, context, row, "datasets/models.html", **values)
