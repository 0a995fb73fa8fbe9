from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, Query, Response

from tierfit.schemas.power import PowerRequest, PowerResult
from tierfit.simulation.studies.presets import preset
from tierfit_backend.access import Page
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

router = APIRouter(tags=["studies"])


@router.post("/studies", status_code=202, response_model=StudyRead)
async def create_study(body: StudyCreate, context: CurrentContext, wait: Wait = 0) -> Response:
    """Queue a Monte Carlo or power study. One that cannot work gets 422 at once."""
    place = body.model_dump(include={"fit_id", "dataset_id", "project_id"})
    create = partial(service.create_study, context, request=body, **place)
    return await service.STUDIES.accept(context, create, wait)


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
    create = partial(service.create_study, context, request=request, project_id=body.project_id)
    return await service.STUDIES.accept(context, create, wait)


@router.get("/studies")
def list_studies(
    query: Annotated[StudyFilter, Query()], context: CurrentContext
) -> Page[StudySummary]:
    """Studies without their results, newest first."""
    return service.list_studies(context, window=query, fit_id=query.fit_id)


service.STUDIES.add_routes(router, deleting="Delete a study, and stop it if it runs.")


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
