from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, Query, Response

from tierfit.schemas.bootstrap import BootstrapRequest
from tierfit_backend.access import Page
from tierfit_backend.bootstraps import service
from tierfit_backend.bootstraps.schemas import BootstrapFilter, BootstrapRead, BootstrapSummary
from tierfit_backend.jobs.service import get_job
from tierfit_backend.outputs.names import download_name
from tierfit_backend.web.dependencies import CurrentContext, Wait
from tierfit_backend.web.downloads import attachment

router = APIRouter(tags=["bootstraps"])


@router.post("/fits/{fit_id}/bootstraps", status_code=202, response_model=BootstrapRead)
async def create_bootstrap(
    fit_id: str,
    context: CurrentContext,
    body: Annotated[BootstrapRequest, Body(default_factory=BootstrapRequest)],
    wait: Wait = 0,
) -> Response:
    """Queue a bootstrap. With a `null_formula` it also gives the likelihood-ratio test."""
    create = partial(service.create_bootstrap, context, fit_id=fit_id, request=body)
    return await service.BOOTSTRAPS.accept(context, create, wait)


@router.get("/bootstraps")
def list_bootstraps(
    query: Annotated[BootstrapFilter, Query()], context: CurrentContext
) -> Page[BootstrapSummary]:
    """Bootstraps, newest first, without their results, which hold every replicate."""
    return service.BOOTSTRAPS.page(context, window=query, fit_id=query.fit_id)


service.BOOTSTRAPS.add_routes(router, deleting="Delete a bootstrap, and stop it if it runs.")


@router.get(
    "/bootstraps/{bootstrap_id}/replicates",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
)
def download_replicates(bootstrap_id: str, context: CurrentContext) -> Response:
    """A CSV file with one row a replicate. 409 until the bootstrap has succeeded."""
    content = service.replicates_as_csv(context, job_id=bootstrap_id)
    job = get_job(context, job_id=bootstrap_id, with_result=False)
    name = download_name(context, job, "replicates", "csv")
    return attachment(content.encode(), "text/csv", name)
