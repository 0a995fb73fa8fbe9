from fastapi import APIRouter, Response

from tierfit_backend.jobs import service
from tierfit_backend.jobs.collection import Collection
from tierfit_backend.jobs.schemas import JobChange, JobRead, JobSummary
from tierfit_backend.web.dependencies import CurrentContext, Wait

router = APIRouter(prefix="/jobs", tags=["jobs"])

_ANY = Collection("/jobs", service.ANY, JobRead, JobSummary, as_stored=True)


@router.get("/{job_id}", response_model=JobRead)
async def read_job(job_id: str, context: CurrentContext, wait: Wait = 0) -> Response:
    """A job of any kind."""
    return await _ANY.answer(context, job_id, wait)


@router.patch("/{job_id}")
def rename_job(job_id: str, body: JobChange, context: CurrentContext) -> JobSummary:
    """Name a job of any kind. Pages make up a name for one that has none."""
    return JobSummary.model_validate(service.rename_job(context, job_id=job_id, name=body.name))


@router.post("/{job_id}/cancel", response_model=JobRead)
def cancel_job(job_id: str, context: CurrentContext) -> Response:
    """Cancel a job. One that has ended stays as it is."""
    service.cancel_job(context, job_id=job_id)
    content = service.job_as_json(context, job_id=job_id, kind=service.ANY, summary=JobSummary)
    return Response(content, media_type="application/json")
