from contextlib import nullcontext

from tierfit.errors import InputError
from tierfit.model.stored_estimator import with_stored_likelihood
from tierfit.schemas.studies import StudyRequest
from tierfit.simulation.studies.plan import check_source, plan_study
from tierfit.simulation.studies.presets import PRESETS, preset
from tierfit_backend.access import Page, Window
from tierfit_backend.context import Context
from tierfit_backend.fits import service as fits
from tierfit_backend.fits.checks import table_to_check
from tierfit_backend.jobs.collection import Collection
from tierfit_backend.jobs.service import Kind, queue_job
from tierfit_backend.studies.schemas import Preset, StudyRead, StudySummary
from tierfit_worker.jobs.lifecycle import LONG_PRIORITY
from tierfit_worker.jobs.requests import StudyOrder
from tierfit_worker.store.tables import Job

KIND = Kind.named("study")
STUDIES = Collection("/studies", KIND, StudyRead, StudySummary)


def create_study(
    context: Context,
    *,
    request: StudyRequest,
    fit_id: str | None = None,
    dataset_id: str | None = None,
    project_id: str | None = None,
) -> Job:
    """Queue a study, or raise InputError if it cannot work. It may draw on a fit or a data set."""
    spec = None
    if fit_id is not None:
        fit = fits.get_usable_fit(context, fit_id=fit_id)
        if dataset_id not in (None, fit.dataset_id):
            raise InputError("The fit is of another data set. Give `fit_id` alone.")
        dataset_id, spec = fit.dataset_id, fit.spec
        if fit.result and fit.result.errors is None:  # It was fitted under other defaults.
            spec = with_stored_likelihood(spec, fit.result)
    with nullcontext() if dataset_id is None else table_to_check(context, dataset_id) as table:
        check_source(request, given=table is not None)
        # Every key is stored, so that a later release's defaults cannot change what it says.
        plan = plan_study(request.model_dump(include=set(StudyRequest.model_fields)), table, spec)
    return queue_job(
        context,
        kind=KIND.noun,
        dataset_id=dataset_id,
        request=StudyOrder(plan=plan, fit_id=fit_id),
        priority=LONG_PRIORITY,
        source_job_ids=[fit_id] if fit_id else [],
        project_id=project_id,
        seed=plan.seed,
    )


def list_presets() -> list[Preset]:
    return [Preset(name=name, request=preset(name)) for name in PRESETS]


def list_studies(
    context: Context, *, window: Window, fit_id: str | None = None
) -> Page[StudySummary]:
    return STUDIES.page(context, window=window, fit_id=fit_id)
