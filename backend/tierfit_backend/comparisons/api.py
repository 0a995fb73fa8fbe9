from functools import partial

from fastapi import APIRouter, Response

from tierfit_backend.access import Page
from tierfit_backend.comparisons import service
from tierfit_backend.comparisons.schemas import ComparisonRead, ComparisonSummary
from tierfit_backend.web.dependencies import CurrentContext, Paging, Wait
from tierfit_worker.jobs.requests import ComparisonOrder

router = APIRouter(tags=["comparisons"])


@router.post("/comparisons", status_code=202, response_model=ComparisonRead)
async def create_comparison(
    body: ComparisonOrder, context: CurrentContext, wait: Wait = 0
) -> Response:
    """Put fits side by side. They are refitted on common rows, and by ML, where they must be."""
    create = partial(service.create_comparison, context, order=body)
    return await service.COMPARISONS.accept(context, create, wait)


@router.get("/comparisons")
def list_comparisons(window: Paging, context: CurrentContext) -> Page[ComparisonSummary]:
    """Comparisons without their results, newest first."""
    return service.COMPARISONS.page(context, window=window)


service.COMPARISONS.add_routes(
    router, deleting="Delete a comparison, and stop it if it runs. Its fits stay."
)
