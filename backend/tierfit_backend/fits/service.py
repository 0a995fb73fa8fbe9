from tierfit.errors import InputError
from tierfit.model.spec import Spec
from tierfit.model.validation import checked_design
from tierfit_backend.access import Page, Window
from tierfit_backend.context import Context
from tierfit_backend.fits.checks import table_to_check
from tierfit_backend.fits.schemas import FitRead
from tierfit_backend.jobs.collection import Collection
from tierfit_backend.jobs.service import FIT, queue_job, wait_for_job
from tierfit_worker.jobs.lifecycle import FIT_PRIORITY
from tierfit_worker.store.tables import Job

KIND = FIT
FITS = Collection("/fits", KIND, FitRead, FitRead)


def create_fit(context: Context, *, dataset_id: str, spec: Spec) -> Job:
    """Queue a fit, or raise InputError if the specification cannot work on the data."""
    with table_to_check(context, dataset_id) as table:
        checked_design(table, spec)
    return queue_fit(context, dataset_id=dataset_id, spec=spec)


def queue_fit(context: Context, *, dataset_id: str, spec: Spec) -> Job:
    """For a specification that has been checked."""
    return queue_job(
        context, kind=KIND.noun, dataset_id=dataset_id, request=spec, priority=FIT_PRIORITY
    )


def get_fit(context: Context, *, fit_id: str) -> FitRead:
    return FITS.get(context, fit_id)


def get_usable_fit(context: Context, *, fit_id: str) -> FitRead:
    """A fit that another job can follow. It need not have ended: that job can fit it as well."""
    fit = get_fit(context, fit_id=fit_id)
    if fit.status == "cancelled":
        raise InputError(f"The fit {fit.id} was cancelled. Fit the model again first.")
    if fit.status == "failed":
        raise InputError(f"The fit {fit.id} failed, so nothing can follow from it. {fit.error}")
    return fit


async def wait_for_fit(context: Context, *, fit_id: str, seconds: float) -> FitRead:
    job = await wait_for_job(context, job_id=fit_id, seconds=seconds, kind=KIND)
    return FitRead.model_validate(job)


def list_fits(context: Context, *, window: Window, dataset_id: str | None) -> Page[FitRead]:
    return FITS.page(context, window=window, dataset_id=dataset_id)
