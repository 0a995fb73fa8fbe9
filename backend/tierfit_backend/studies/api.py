from typing import Annotated

from fastapi import APIRouter, Body, Query, Response
from fastapi.concurrency import run_in_threadpool

from tierfit.schemas.power import PowerRequest, PowerResult
from tierfit.schemas.studies import StudyRequest
from tierfit.simulation.studies.presets import preset
from tierfit_backend.access import Page
from tierfit_backend.context import Context
from tierfit_backend.jobs.service import delete_job
from tierfit_backend.studies import service
from tierfit_backend.studies.schemas import (
    NominalPower,
    NominalPowerCreate,
    Preset,
    PresetCreate,
    PresetName,
    StudyCreate,
    StudyFilter,
    StudyRead,
    StudySummary,
)
from tierfit_backend.web.dependencies import CurrentContext, Wait
from tierfit_backend.web.large_answers import large_answer
from tierfit_backend.web.problems import API

router = APIRouter(tags=["studies"])


@router.post("/studies", status_code=202, response_model=StudyRead)
async def create_study(body: StudyCreate, context: CurrentContext, wait: Wait = 0) -> Response:
    """Queue a Monte Carlo or power study. One that cannot work gets 422 at once."""
    place = body.model_dump(include={"fit_id", "dataset_id", "project_id"})
    return await _queue(context, body, wait, **place)


@router.get("/study-presets")
def list_presets() -> list[Preset]:
    """The published studies that tierfit repeats."""
    return service.list_presets()


@router.post("/study-presets/{name}/studies", status_code=202, response_model=StudyRead)
async def create_preset_study(
    name: PresetName,
    context: CurrentContext,
    body: Annotated[PresetCreate, Body(default_factory=PresetCreate)],
    wait: Wait = 0,
) -> Response:
    """Queue a published study."""
    request = preset(name, **body.model_dump(exclude_none=True, exclude={"project_id"}))
    return await _queue(context, request, wait, project_id=body.project_id)


@router.get("/studies")
def list_studies(
    query: Annotated[StudyFilter, Query()], context: CurrentContext
) -> Page[StudySummary]:
    """Without their results."""
    return service.list_studies(context, window=query, fit_id=query.fit_id)


@router.get("/studies/{study_id}", response_model=StudyRead)
async def read_study(study_id: str, context: CurrentContext, wait: Wait = 0) -> Response:
    return await large_answer(await service.wait_for_study(context, job_id=study_id, seconds=wait))


@router.delete("/studies/{study_id}", status_code=204)
def delete_study(study_id: str, context: CurrentContext) -> None:
    """Delete a study, and stop it if it runs."""
    delete_job(context, job_id=study_id, kind=service.KIND)


@router.post("/power")
def compute_power(body: PowerRequest) -> PowerResult:
    """The power and the minimum detectable effect size of a trial, at once. Nothing is stored."""
    from tierfit.simulation.power.trials import trial_power  # SciPy would slow the server's start

    return trial_power(body)


@router.post("/power/nominal")
def compute_nominal_power(body: NominalPowerCreate) -> NominalPower:
    """Bassiri's nominal power, at once. Nothing is stored."""
    from tierfit.simulation.power.nominal import cramer_rao_errors, nominal_power

    return NominalPower(se=cramer_rao_errors(body), power=nominal_power(body, body.alpha))


async def _queue(
    context: Context, request: StudyRequest, wait: float, **place: str | None
) -> Response:
    job = await run_in_threadpool(service.create_study, context, request=request, **place)
    study = await service.wait_for_study(context, job_id=job.id, seconds=wait)
    return await large_answer(study, queued_at=f"{API}/studies/{job.id}")
