from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from tierfit.errors import InputError
from tierfit.model.build import build_design
from tierfit.model.quadrature import asked_points
from tierfit.model.spec import Spec
from tierfit_backend.access import Page, Window
from tierfit_backend.context import Context
from tierfit_backend.datasets.service import find_dataset, get_dataset
from tierfit_backend.fits.schemas import FitRead
from tierfit_backend.jobs.service import Kind, find_job, get_job, list_jobs, queue_job, wait_for_job
from tierfit_worker.jobs.lifecycle import FIT_PRIORITY
from tierfit_worker.store.files import load_table
from tierfit_worker.store.tables import Input, Job

KIND = Kind.named("fit")


def create_fit(context: Context, *, dataset_id: str, spec: Spec) -> Job:
    """Queue a fit, or raise InputError if the specification cannot work on the data."""
    table = load_table(context.database, get_dataset(context, dataset_id=dataset_id))
    asked_points(build_design(table, spec))
    return queue_job(
        context, kind=KIND.noun, dataset_id=dataset_id, request=spec, priority=FIT_PRIORITY
    )


def get_fit(context: Context, *, fit_id: str) -> FitRead:
    return FitRead.model_validate(get_job(context, job_id=fit_id, kind=KIND))


def get_usable_fit(context: Context, *, fit_id: str) -> FitRead:
    """A fit that another job can follow. It need not have ended: that job can fit it as well."""
    fit = get_fit(context, fit_id=fit_id)
    if fit.status == "cancelled":
        raise InputError(f"The fit {fit.id} was cancelled. Fit the model again first.")
    if fit.status == "failed":
        raise InputError(f"The fit {fit.id} failed, so nothing can follow from it. {fit.error}")
    return fit


def following(context: Context, session: Session, fit_id: str | None) -> list[ColumnElement[bool]]:
    """The filter for the jobs that follow from a fit, if one is named."""
    if fit_id is None:
        return []
    fit = find_job(context, session, fit_id, KIND)
    return [Job.id.in_(select(Input.job_id).where(Input.source_job_id == fit.id))]


async def wait_for_fit(context: Context, *, fit_id: str, seconds: float) -> FitRead:
    job = await wait_for_job(context, job_id=fit_id, seconds=seconds, kind=KIND)
    return FitRead.model_validate(job)


def list_fits(context: Context, *, window: Window, dataset_id: str | None) -> Page[FitRead]:
    with context.database.reading() as session:
        filters = []
        if dataset_id is not None:
            filters.append(Job.dataset_id == find_dataset(context, session, dataset_id).id)
        return list_jobs(context, session, KIND, *filters, window=window, schema=FitRead)
