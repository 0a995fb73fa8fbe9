"""What every job's page needs: its progress, and the buttons that stop, rename or delete it."""

from fastapi import APIRouter, Request, Response
from sqlalchemy import select

from tierfit_backend.context import Context
from tierfit_backend.jobs import service
from tierfit_backend.jobs.schemas import JobSummary
from tierfit_backend.web.dependencies import CurrentContext, Text
from tierfit_backend.web.templates import see
from tierfit_backend.web.way_back import page_or_start
from tierfit_worker.store.tables import Input, Job

router = APIRouter(prefix="/jobs/{job_id}")


@router.get("")
def show_job(job_id: str, context: CurrentContext) -> Response:
    return see(_places(context, service.get_job(context, job_id=job_id, with_result=False))[0])


@router.get("/progress")
async def read_progress(job_id: str, context: CurrentContext) -> JobSummary:
    """After a second, or at once when the job ends. A result could be too large to send."""
    job = await service.wait_for_job(context, job_id=job_id, seconds=1, with_result=False)
    return JobSummary.model_validate(job)


@router.post("/cancel")
def cancel_job(job_id: str, context: CurrentContext) -> Response:
    return see(_places(context, service.cancel_job(context, job_id=job_id))[0])


@router.post("/name")
def rename_job(
    request: Request, job_id: str, context: CurrentContext, name: Text = "", back: Text = ""
) -> Response:
    """Lead to the job's page, or `back` to its place in a list."""
    job = service.rename_job(context, job_id=job_id, name=name)
    return see(f"{page_or_start(request, back)}#job-{job.id}" if back else _places(context, job)[0])


@router.post("/delete")
def delete_job(job_id: str, context: CurrentContext) -> Response:
    job = service.get_job(context, job_id=job_id, with_result=False)
    _, above = _places(context, job)
    service.delete_job(context, job_id=job.id, kind=service.Kind.named(job.kind))
    return see(above)


def _places(context: Context, job: Job) -> tuple[str, str]:
    """The job's page, and the one that lists it."""
    if job.kind == "fit":
        return f"/fits/{job.id}", f"/datasets/{job.dataset_id}/models"
    if job.kind == "batch":
        return f"/batches/{job.id}", f"/datasets/{job.dataset_id}/models"
    sources = select(Input.source_job_id).where(Input.job_id == job.id, Input.source_job_id != "")
    with context.database.reading() as session:
        fit_id = session.scalar(sources.order_by(Input.position.desc()).limit(1))
    if fit_id is None:
        return f"/studies/{job.id}", "/studies"
    page = f"/fits/{fit_id}/analyses/{job.kind}"
    return f"{page}?run={job.id}", page
