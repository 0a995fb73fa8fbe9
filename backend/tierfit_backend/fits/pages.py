from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from tierfit_backend.builder.form import CHOICES
from tierfit_backend.datasets.service import get_dataset, may_edit
from tierfit_backend.fits import service
from tierfit_backend.jobs.service import cancel_job, delete_job
from tierfit_backend.web.dependencies import CurrentContext
from tierfit_backend.web.templates import render, see

router = APIRouter()

# A quick fit goes straight to its result, with no waiting page flashing by.
_GRACE_SECONDS = 0.4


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
