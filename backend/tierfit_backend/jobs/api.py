from fastapi import APIRouter, Response

from tierfit_backend.jobs import service
from tierfit_backend.jobs.collection import Collection
from tierfit_backend.jobs.schemas import JobRead, JobSummary
from tierfit_backend.web.dependencies import CurrentContext, Wait

router = APIRouter(prefix="/jobs", tags=["jobs"])

_ANY = Collection("/jobs", service.ANY, JobRead, JobSummary, as_stored=True)


@router.get("/{job_id}", response_model=JobRead)
async def read_job(job_id: str, context: CurrentContext, wait: Wait = 0) -> Response:
    """A job of any kind."""
    return await _ANY.answer(context, job_id, wait)


@router.post("/{job_id}/cancel")
def cancel_job(job_id: str, context: CurrentContext) -> JobRead:
    """Cancel a job. One that has ended stays as it is."""
    return JobRead.model_validate(service.cancel_job(context, job_id=job_id))
