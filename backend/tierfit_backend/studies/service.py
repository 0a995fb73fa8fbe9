from anyio import to_thread

from tierfit.errors import InputError
from tierfit.schemas.studies import StudyRequest
from tierfit.simulation.studies.plan import check_source, plan_study
from tierfit.simulation.studies.presets import PRESETS, preset
from tierfit_backend.access import Page, Window
from tierfit_backend.context import Context
from tierfit_backend.datasets.service import get_dataset
from tierfit_backend.fits import service as fits
from tierfit_backend.jobs.service import Kind, get_job, list_jobs, queue_job, wait_for_job
from tierfit_backend.studies.schemas import Preset, StudyRead, StudySummary
from tierfit_worker.jobs.lifecycle import LONG_PRIORITY
from tierfit_worker.jobs.requests import StudyOrder
from tierfit_worker.store.files import load_table
from tierfit_worker.store.tables import Job

KIND = Kind.named("study")


def create_study(
    context: Context,
    *,
    request: StudyRequest,
    fit_id: str | None = None,
    dataset_id: str | None = None,
    project_id: str | None = None,
) -> Job:
    """Queue a study, or raise InputError if it cannot work. It may draw on a fit or a data set."""
    table = spec = None
    if fit_id is not None:
        fit = fits.get_usable_fit(context, fit_id=fit_id)
        if dataset_id not in (None, fit.dataset_id):
            raise InputError("The fit is of another data set. Give `fit_id` alone.")
        dataset_id, spec = fit.dataset_id, fit.spec
    if dataset_id is not None:
        table = load_table(context.database, get_dataset(context, dataset_id=dataset_id))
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


def get_study(context: Context, *, job_id: str) -> StudyRead:
    return StudyRead.model_validate(get_job(context, job_id=job_id, kind=KIND))


async def wait_for_study(context: Context, *, job_id: str, seconds: float) -> StudyRead:
    job = await wait_for_job(context, job_id=job_id, seconds=seconds, kind=KIND)
    return await to_thread.run_sync(StudyRead.model_validate, job)


def list_studies(
    context: Context, *, window: Window, fit_id: str | None = None
) -> Page[StudySummary]:
    with context.database.reading() as session:
        filters = fits.following(context, session, fit_id)
        return list_jobs(context, session, KIND, *filters, window=window, schema=StudySummary)
