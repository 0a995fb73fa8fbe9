from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from tierfit_backend.access import Page
from tierfit_backend.comparisons import service
from tierfit_backend.comparisons.schemas import ComparisonRead, ComparisonSummary
from tierfit_backend.jobs.service import delete_job
from tierfit_backend.web.dependencies import CurrentContext, Paging, Wait
from tierfit_backend.web.problems import API
from tierfit_worker.jobs.requests import ComparisonOrder

router = APIRouter(prefix="/comparisons", tags=["comparisons"])


@router.post("", status_code=202)
async def create_comparison(
    body: ComparisonOrder, context: CurrentContext, response: Response, wait: Wait = 0
) -> ComparisonRead:
    """Put fits side by side. They are refitted on common rows, and by ML, where they must be."""
    job = await run_in_threadpool(service.create_comparison, context, order=body)
    response.headers["Location"] = f"{API}/comparisons/{job.id}"
    return await service.wait_for_comparison(context, job_id=job.id, seconds=wait)


@router.get("")
def list_comparisons(window: Paging, context: CurrentContext) -> Page[ComparisonSummary]:
    return service.list_comparisons(context, window=window)


@router.get("/{comparison_id}")
async def read_comparison(
    comparison_id: str, context: CurrentContext, wait: Wait = 0
) -> ComparisonRead:
    return await service.wait_for_comparison(context, job_id=comparison_id, seconds=wait)


@router.delete("/{comparison_id}", status_code=204)
def delete_comparison(comparison_id: str, context: CurrentContext) -> None:
    """Delete a comparison, and stop it if it runs. Its fits stay."""
    delete_job(context, job_id=comparison_id, kind=service.KIND)
