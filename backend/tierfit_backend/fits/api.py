from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from tierfit_backend.access import Page
from tierfit_backend.fits import service
from tierfit_backend.fits.schemas import FitCreate, FitFilter, FitRead
from tierfit_backend.web.dependencies import CurrentContext, Wait

router = APIRouter(tags=["fits"])


@router.post("/fits", status_code=202, response_model=FitRead)
async def create_fit(body: FitCreate, context: CurrentContext, wait: Wait = 0) -> Response:
    """Queue a fit. A specification that cannot work on the data gets 422 at once."""
    create = partial(service.create_fit, context, dataset_id=body.dataset_id, spec=body.spec)
    return await service.FITS.accept(context, create, wait)


@router.get("/fits")
def list_fits(query: Annotated[FitFilter, Query()], context: CurrentContext) -> Page[FitRead]:
    """Fits with their results, newest first."""
    return service.list_fits(context, window=query, dataset_id=query.dataset_id)


service.FITS.add_routes(
    router, deleting="Delete a fit with its analyses and comparisons, and stop those that run."
)
