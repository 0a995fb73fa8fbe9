from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response

from tierfit.analyses import ANALYSES, Analysis
from tierfit_backend.access import Page
from tierfit_backend.analyses import service
from tierfit_backend.analyses.schemas import (
    AnalysisFilter,
    AnalysisKind,
    AnalysisRead,
    AnalysisSummary,
    request_type,
)
from tierfit_backend.web.dependencies import CurrentContext, Wait

router = APIRouter(tags=["analyses"])


@router.get("/analysis-kinds")
def list_analysis_kinds() -> list[AnalysisKind]:
    """The analyses that can be asked of a fit."""
    return [AnalysisKind.model_validate(each, from_attributes=True) for each in ANALYSES.values()]


def _add_route(analysis: Analysis) -> None:
    request: Any = request_type(analysis)
    read: Any = AnalysisRead

    @router.post(
        f"/fits/{{fit_id}}/analyses/{analysis.name}",
        status_code=202,
        name=f"create_{analysis.name}",
        summary=analysis.title,
        description=analysis.help,
        responses={202: {"model": read[analysis.result]}},
    )
    async def create(
        fit_id: str,
        context: CurrentContext,
        body: Annotated[request, Body(default_factory=request)],
        wait: Wait = 0,
    ) -> Response:
        queue = partial(
            service.create_analysis, context, fit_id=fit_id, analysis=analysis, request=body
        )
        return await service.ANALYSIS_JOBS.accept(context, queue, wait)


for _analysis in ANALYSES.values():
    _add_route(_analysis)


@router.get("/analyses")
def list_analyses(
    query: Annotated[AnalysisFilter, Query()], context: CurrentContext
) -> Page[AnalysisSummary]:
    """Analyses, newest first, without their results, which may have an entry for every row."""
    return service.list_analyses(context, window=query, fit_id=query.fit_id, kind=query.kind)


service.ANALYSIS_JOBS.add_routes(router, deleting="Delete an analysis, and stop it if it runs.")
