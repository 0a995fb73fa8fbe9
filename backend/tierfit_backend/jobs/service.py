import asyncio
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, Self

from anyio import to_thread
from pydantic import BaseModel
from pydantic_core import from_json
from sqlalchemy import ColumnElement, false, or_
from sqlalchemy.orm import Session, defer, undefer
from sqlalchemy.orm.attributes import set_committed_value

from tierfit.errors import InputError
from tierfit_backend.access import Item, Page, Window
from tierfit_backend.accounts.credentials import require_live
from tierfit_backend.context import Context
from tierfit_backend.datasets.service import find_dataset
from tierfit_backend.idempotency import create_once
from tierfit_backend.jobs.provenance import trace
from tierfit_backend.jobs.schemas import JobSummary
from tierfit_backend.names import checked_name
from tierfit_backend.quotas import require_room_for_job
from tierfit_worker.jobs import lifecycle
from tierfit_worker.store.deletion import erase_jobs
from tierfit_worker.store.disk import require_disk_room
from tierfit_worker.store.tables import UNFINISHED, Input, Job, Owned, new_id

# Only for ends that nobody announces, such as a lost message or a failure by the sweep.
_LOOK_AGAIN_SECONDS = 1.0
_WITHOUT_RESULT = (defer(Job.result),)
_WITH_TEXT = (*_WITHOUT_RESULT, undefer(Job.result_json), undefer(Job.covariance_json))


class Kind(NamedTuple):
    """The jobs of one collection: what a message calls them, and their values of `Job.kind`."""

    noun: str
    names: tuple[str, ...]

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(name, (name,))


FIT = Kind.named("fit")
ANY = Kind("job", ())


def queue_job(
    context: Context,
    *,
    kind: str,
    dataset_id: str | None,
    request: BaseModel,
    priority: int,
    source_job_ids: Sequence[str] = (),
    other_dataset_ids: Sequence[str] = (),
    project_id: str | None = None,
    seed: int | None = None,
) -> Job:
    """The job is deleted with its data set, or with any of the other data sets and jobs named.

    It joins their project. One with no inputs joins `project_id`, or the caller's personal
    project. `seed` is the one that it will draw from, for its provenance.
    """
    try:
        stored = json.loads(request.model_dump_json(exclude_unset=True))
    except ValueError:  # JSON can spell half a surrogate pair, which no answer could hold
        raise InputError("The request holds text that is not valid Unicode.") from None
    with context.database.writing() as session:
        if earlier := create_once(context, session, job_id := new_id()):
            return find_job(context, session, earlier)
        ids = [dataset_id, *other_dataset_ids] if dataset_id else other_dataset_ids
        datasets = [find_dataset(context, session, each, keep=True) for each in ids]
        sources = [
            find_job(context, session, each, keep=True, with_result=False)
            for each in source_job_ids
        ]
        datasets += [
            find_dataset(context, session, each.dataset_id)
            for each in sources
            if each.dataset_id and each.dataset_id not in ids
        ]
        job = Job(
            id=job_id,
            project_id=_common_project(context, session, [*datasets, *sources], project_id),
            owner_id=context.caller.user_id,
            dataset_id=dataset_id,
            kind=kind,
            priority=priority,
            request=stored,
        )
        require_disk_room(context.database, session)
        require_room_for_job(context, session, job.project_id)
        job.provenance = trace([job, *sources], datasets, seed)
        inputs = [Input(dataset_id=each) for each in other_dataset_ids]
        inputs += [Input(source_job_id=each) for each in source_job_ids]
        session.add(job)
        session.flush()
        for position, each in enumerate(inputs):
            each.job_id, each.position = job.id, position
        session.add_all(inputs)
    context.runner.wake()
    return job


def _common_project(
    context: Context, session: Session, inputs: Sequence[Owned], project_id: str | None
) -> str:
    # A result that drew on two projects would show one's data to the other's members.
    projects = {each.project_id for each in inputs} | ({project_id} if project_id else set())
    if len(projects) > 1:
        raise InputError("The data sets and fits of one job must all be in the same project.")
    if inputs:
        return projects.pop()
    return context.caller.project(session, project_id).id


def get_job(context: Context, *, job_id: str, kind: Kind = ANY, with_result: bool = True) -> Job:
    with context.database.reading() as session:
        return find_job(context, session, job_id, kind, with_result=with_result)


def get_whole_job(context: Context, *, job_id: str, kind: Kind = ANY) -> Job:
    """Return the job, whose result has its covariance even where that is stored apart."""
    job = _job_with_text(context, job_id, kind)
    set_committed_value(job, "result", from_json(job.whole_result_json))
    return job


def job_as_json(context: Context, *, job_id: str, kind: Kind, summary: type[JobSummary]) -> bytes:
    """Return the job's summary as JSON, with its `result` spliced in as it was stored.

    A result may hold millions of numbers, and parsing them would take longer than all the rest.
    """
    job = _job_with_text(context, job_id, kind)
    head = summary.model_validate(job).model_dump_json().removesuffix("}")
    return f'{head},"result":{job.whole_result_json}}}'.encode()


def _job_with_text(context: Context, job_id: str, kind: Kind) -> Job:
    with context.database.reading() as session:
        return context.caller.find(
            session, Job, job_id, _is_of(kind), noun=kind.noun, options=_WITH_TEXT
        )


async def wait_for_job(
    context: Context,
    *,
    job_id: str,
    seconds: float,
    kind: Kind = ANY,
    with_result: bool = True,
) -> Job:
    """The job as soon as it has ended, or as it stands after `seconds`."""
    deadline = time.monotonic() + seconds
    with context.waiters.watch(job_id) as announced:
        while True:
            announced.clear()
            job = await to_thread.run_sync(
                lambda: get_job(context, job_id=job_id, kind=kind, with_result=with_result)
            )
            left = deadline - time.monotonic()
            if job.status not in UNFINISHED or left <= 0 or context.waiters.closed:
                return job
            with suppress(TimeoutError):
                await asyncio.wait_for(announced.wait(), min(left, _LOOK_AGAIN_SECONDS))
            await to_thread.run_sync(require_live, context.database, context.caller)


def cancel_job(context: Context, *, job_id: str) -> Job:
    """Cancel a job unless it has ended, and return it without its result."""
    lifecycle.cancel(context.database, get_job(context, job_id=job_id, with_result=False).id)
    context.waiters.announce(job_id)
    return get_job(context, job_id=job_id, with_result=False)


def rename_job(context: Context, *, job_id: str, name: str | None) -> Job:
    """Give a job a name. A blank one brings back the name that pages make for it."""
    with context.database.writing() as session:
        job = find_job(context, session, job_id, keep=True, with_result=False)
        job.name = checked_name(name, "result") if name and name.strip() else None
    return job


def list_jobs(
    context: Context,
    session: Session,
    kind: Kind,
    *filters: ColumnElement[bool],
    window: Window,
    schema: type[Item],
) -> Page[Item]:
    options = () if "result" in schema.model_fields else _WITHOUT_RESULT
    filters += (_is_of(kind),)
    return context.caller.page(
        session, Job, *filters, window=window, schema=schema, options=options
    )


def delete_job(context: Context, *, job_id: str, kind: Kind) -> Job:
    """Delete a job and those computed from it. One that runs stops at its next heartbeat."""
    with context.database.writing() as session:
        job = find_job(context, session, job_id, kind, with_result=False)
        erased = erase_jobs(session, Job.id == job.id)
    for each in erased:
        context.waiters.announce(each)
    context.database.erase_deleted()
    return job


def find_job(
    context: Context,
    session: Session,
    job_id: str,
    kind: Kind = ANY,
    *,
    keep: bool = False,
    with_result: bool = True,
) -> Job:
    options = () if with_result else _WITHOUT_RESULT
    return context.caller.find(
        session, Job, job_id, _is_of(kind), noun=kind.noun, keep=keep, options=options
    )


@lru_cache
def _is_of(kind: Kind) -> ColumnElement[bool]:
    """The same object each time, so that `access` can keep its statement."""
    if kind == ANY:
        return Job.parent_id.is_(None)
    return or_(false(), *(Job.kind == name for name in kind.names))
