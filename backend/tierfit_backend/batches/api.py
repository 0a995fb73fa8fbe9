from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response

from tierfit_backend.access import Page
from tierfit_backend.batches import service
from tierfit_backend.batches.schemas import BatchCreate, BatchFilter, BatchRead, BatchSummary
from tierfit_backend.web.dependencies import CurrentContext, Wait

router = APIRouter(tags=["batches"])


@router.post("/batches", status_code=202, response_model=BatchRead)
async def create_batch(body: BatchCreate, context: CurrentContext, wait: Wait = 0) -> Response:
    """Queue one model for many subgroups or outcomes. If none of them can work, 422 at once."""
    create = partial(service.create_batch, context, dataset_id=body.dataset_id, request=body)
    return await service.BATCHES.accept(context, create, wait)


@router.get("/batches")
def list_batches(
    query: Annotated[BatchFilter, Query()], context: CurrentContext
) -> Page[BatchSummary]:
    """Batches, newest first, without their results, which hold every fit."""
    return service.BATCHES.page(context, window=query, dataset_id=query.dataset_id)


service.BATCHES.add_routes(router, deleting="Delete a batch, and stop it if it runs.")
