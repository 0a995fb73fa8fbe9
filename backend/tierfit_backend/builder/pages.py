from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response

from tierfit.errors import InputError
from tierfit_backend.access import Window
from tierfit_backend.builder.form import CHOICES, ModelForm
from tierfit_backend.context import Context
from tierfit_backend.datasets import example
from tierfit_backend.datasets.schemas import DatasetRead
from tierfit_backend.datasets.service import get_dataset, may_edit
from tierfit_backend.fits import service
from tierfit_backend.web.dependencies import CurrentContext
from tierfit_backend.web.templates import render, see

router = APIRouter()


@router.get("/datasets/{dataset_id}")
@router.get("/datasets/{dataset_id}/model")
def show_builder(
    request: Request,
    dataset_id: str,
    context: CurrentContext,
    fit_id: Annotated[str | None, Query(alias="from")] = None,
) -> Response:
    entered = service.get_fit(context, fit_id=fit_id).spec.model_dump() if fit_id else None
    return _page(request, context, dataset_id, entered)


@router.post("/datasets/{dataset_id}")
def create_fit(
    request: Request, dataset_id: str, form: Annotated[ModelForm, Form()], context: CurrentContext
) -> Response:
    try:
        job = service.create_fit(context, dataset_id=dataset_id, spec=form.spec())
    except InputError as error:
        return _page(request, context, dataset_id, form.entered(), str(error))
    return see(f"/fits/{job.id}")


def _page(
    request: Request,
    context: Context,
    dataset_id: str,
    entered: dict[str, Any] | None,
    error: str | None = None,
) -> Response:
    dataset = DatasetRead.model_validate(get_dataset(context, dataset_id=dataset_id))
    suggestions = example.MODELS if dataset.name == example.NAME else {}
    return render(
        request,
        "dataset.html",
        status=422 if error else 200,
        dataset=dataset,
        editable=may_edit(context, project_id=dataset.project_id),
        fits=service.list_fits(context, window=Window(), dataset_id=dataset_id),
        suggestions={label: spec.model_dump() for label, spec in suggestions.items()},
        entered=entered or next(iter(suggestions.values()), ModelForm()).model_dump(),
        columns=[
            column.model_dump(include={"name", "kind", "levels"}) for column in dataset.columns
        ],
        choices=CHOICES,
        error=error,
    )
