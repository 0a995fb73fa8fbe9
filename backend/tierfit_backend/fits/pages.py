from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from tierfit.errors import InputError
from tierfit_backend.access import Window
from tierfit_backend.context import Context
from tierfit_backend.datasets import example
from tierfit_backend.datasets.schemas import DatasetRead
from tierfit_backend.datasets.service import get_dataset, may_edit
from tierfit_backend.fits import service
from tierfit_backend.fits.form import CHOICES, ModelForm
from tierfit_backend.jobs.service import cancel_job, delete_job
from tierfit_backend.web.dependencies import CurrentContext
from tierfit_backend.web.templates import render, see

router = APIRouter()

# A quick fit goes straight to its result, with no waiting page flashing by.
_GRACE_SECONDS = 0.4


class _ModelsQuery(Window):
    edit: str | None = None


@router.get("/datasets/{dataset_id}")
def show_models(
    request: Request,
    dataset_id: str,
    query: Annotated[_ModelsQuery, Query()],
    context: CurrentContext,
) -> Response:
    entered = service.get_fit(context, fit_id=query.edit).spec.model_dump() if query.edit else None
    return _models_page(request, context, dataset_id, query, entered)


@router.post("/datasets/{dataset_id}")
def create_fit(
    request: Request, dataset_id: str, form: Annotated[ModelForm, Form()], context: CurrentContext
) -> Response:
    try:
        job = service.create_fit(context, dataset_id=dataset_id, spec=form.spec())
    except InputError as error:
        return _models_page(request, context, dataset_id, Window(), form.entered(), str(error))
    return see(f"/fits/{job.id}")


@router.get("/fits/{fit_id}")
async def show_fit(request: Request, fit_id: str, context: CurrentContext) -> Response:
    fit = await service.wait_for_fit(context, fit_id=fit_id, seconds=_GRACE_SECONDS)
    dataset = await run_in_threadpool(get_dataset, context, dataset_id=fit.dataset_id)
    editable = await run_in_threadpool(may_edit, context, project_id=fit.project_id)
    return render(request, "fit.html", fit=fit, dataset=dataset, choices=CHOICES, editable=editable)


@router.post("/fits/{fit_id}/cancel")
def cancel_fit(fit_id: str, context: CurrentContext) -> Response:
    return see(f"/fits/{cancel_job(context, job_id=fit_id).id}")


@router.post("/fits/{fit_id}/delete")
def delete_fit(fit_id: str, context: CurrentContext) -> Response:
    return see(f"/datasets/{delete_job(context, job_id=fit_id, kind=service.KIND).dataset_id}")


def _models_page(
    request: Request,
    context: Context,
    dataset_id: str,
    window: Window,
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
        fits=service.list_fits(context, window=window, dataset_id=dataset_id),
        suggestions={label: spec.model_dump() for label, spec in suggestions.items()},
        entered=entered or next(iter(suggestions.values()), ModelForm()).model_dump(),
        columns=[
            column.model_dump(include={"name", "kind", "levels"}) for column in dataset.columns
        ],
        choices=CHOICES,
        error=error,
    )
