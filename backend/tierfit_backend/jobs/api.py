from fastapi import APIRouter

from tierfit_backend.jobs import service
from tierfit_backend.jobs.schemas import JobRead
from tierfit_backend.web.dependencies import CurrentContext, Wait

router = APIRouter(prefix="/jobs", tags=["jobs"])


@router.get("/{job_id}")
async def read_job(job_id: str, context: CurrentContext, wait: Wait = 0) -> JobRead:
    """A job of any kind."""
    return JobRead.model_validate(await service.wait_for_job(context, job_id=job_id, seconds=wait))


@router.post("/{job_id}/cancel")
def cancel_job(job_id: str, context: CurrentContext) -> JobRead:
    """Cancel a job. One that has ended stays as it is."""
    return JobRead.model_validate(service.cancel_job(context, job_id=job_id))
