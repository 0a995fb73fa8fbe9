from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool

from tierfit_backend.access import Page
from tierfit_backend.fits import service
from tierfit_backend.fits.schemas import FitCreate, FitFilter, FitRead
from tierfit_backend.jobs.service import delete_job
from tierfit_backend.web.dependencies import CurrentContext, Wait
from tierfit_backend.web.problems import API

router = APIRouter(prefix="/fits", tags=["fits"])


@router.post("", status_code=202)
async def create_fit(
    body: FitCreate, context: CurrentContext, response: Response, wait: Wait = 0
) -> FitRead:
    """Queue a fit. A specification that cannot work on the data gets 422 at once."""
    job = await run_in_threadpool(
        service.create_fit, context, dataset_id=body.dataset_id, spec=body.spec
    )
    response.headers["Location"] = f"{API}/fits/{job.id}"
    return await service.wait_for_fit(context, fit_id=job.id, seconds=wait)


@router.get("")
def list_fits(query: Annotated[FitFilter, Query()], context: CurrentContext) -> Page[FitRead]:
    return service.list_fits(context, window=query, dataset_id=query.dataset_id)


@router.get("/{fit_id}")
async def read_fit(fit_id: str, context: CurrentContext, wait: Wait = 0) -> FitRead:
    return await service.wait_for_fit(context, fit_id=fit_id, seconds=wait)


@router.delete("/{fit_id}", status_code=204)
def delete_fit(fit_id: str, context: CurrentContext) -> None:
    """Delete a fit with its analyses and comparisons, and stop those that run."""
    delete_job(context, job_id=fit_id, kind=service.KIND)
