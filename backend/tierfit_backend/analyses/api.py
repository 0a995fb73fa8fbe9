from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response
from fastapi.concurrency import run_in_threadpool

from tierfit.analyses import ANALYSES, Analysis
from tierfit_backend.access import Page
from tierfit_backend.analyses import service
from tierfit_backend.analyses.schemas import (
    AnalysisFilter,
    AnalysisKind,
    AnalysisRead,
    AnalysisSummary,
    PredictionsCreate,
)
from tierfit_backend.context import Context
from tierfit_backend.jobs.service import delete_job, wait_for_job
from tierfit_backend.web.dependencies import CurrentContext, Wait
from tierfit_backend.web.problems import API

router = APIRouter(tags=["analyses"])


@router.get("/analysis-kinds")
def list_analysis_kinds() -> list[AnalysisKind]:
    """The analyses that can be asked of a fit."""
    return [AnalysisKind.model_validate(each, from_attributes=True) for each in ANALYSES.values()]


def _add_route(analysis: Analysis) -> None:
    request: Any = PredictionsCreate if analysis.name == "predictions" else analysis.request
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
        job = await run_in_threadpool(
            service.create_analysis, context, fit_id=fit_id, analysis=analysis, request=body
        )
        response = await _answer(context, job.id, wait, status=202)
        response.headers["Location"] = f"{API}/analyses/{job.id}"
        return response


for _analysis in ANALYSES.values():
    _add_route(_analysis)


@router.get("/analyses")
def list_analyses(
    query: Annotated[AnalysisFilter, Query()], context: CurrentContext
) -> Page[AnalysisSummary]:
    """Without their results, which may have an entry for every row."""
    return service.list_analyses(context, window=query, fit_id=query.fit_id, kind=query.kind)


@router.get("/analyses/{analysis_id}", response_model=AnalysisRead[dict[str, Any]])
async def read_analysis(analysis_id: str, context: CurrentContext, wait: Wait = 0) -> Response:
    """`result` is as the route that created it describes."""
    return await _answer(context, analysis_id, wait, status=200)


@router.delete("/analyses/{analysis_id}", status_code=204)
def delete_analysis(analysis_id: str, context: CurrentContext) -> None:
    """Delete an analysis, and stop it if it runs."""
    delete_job(context, job_id=analysis_id, kind=service.KIND)


async def _answer(context: Context, job_id: str, wait: float, *, status: int) -> Response:
    job = await wait_for_job(context, job_id=job_id, seconds=wait, kind=service.KIND)
    # A result may hold millions of numbers: they go out as stored, and off the event loop.
    content = await run_in_threadpool(AnalysisRead.model_validate(job).model_dump_json)
    return Response(content, status, media_type="application/json")
