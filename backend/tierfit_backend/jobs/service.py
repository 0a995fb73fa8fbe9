import asyncio
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from anyio import to_thread
from pydantic import BaseModel
from sqlalchemy import ColumnElement
from sqlalchemy.orm import Session, defer

from tierfit.errors import InputError
from tierfit_backend.access import Item, Page, Window
from tierfit_backend.context import Context
from tierfit_backend.datasets.service import find_dataset
from tierfit_worker.jobs import lifecycle
from tierfit_worker.store.deletion import erase_jobs
from tierfit_worker.store.tables import UNFINISHED, Input, Job

# Only for ends that nobody announces, such as a lost message or a failure by the sweep.
_LOOK_AGAIN_SECONDS = 1.0


class Kind(NamedTuple):
    """The jobs of one collection: what a message calls them, and their values of `Job.kind`."""

    noun: str
    names: tuple[str, ...]

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(name, (name,))


def queue_job(
    context: Context,
    *,
    kind: str,
    dataset_id: str,
    request: BaseModel,
    priority: int,
    source_job_ids: Sequence[str] = (),
    other_dataset_ids: Sequence[str] = (),
) -> Job:
    """The job is deleted with its data set, or with any of the other data sets and jobs named."""
    try:
        stored = json.loads(request.model_dump_json(exclude_unset=True))
    except ValueError:  # JSON can spell half a surrogate pair, which no answer could hold
        raise InputError("The request holds text that is not valid Unicode.") from None
    with context.database.writing() as session:
        dataset = find_dataset(context, session, dataset_id, keep=True)
        inputs = [
            Input(dataset_id=find_dataset(context, session, each, keep=True).id)
            for each in other_dataset_ids
        ] + [
            Input(source_job_id=find_job(context, session, each, keep=True).id)
            for each in source_job_ids
        ]
        job = Job(
            project_id=dataset.project_id,
            dataset_id=dataset.id,
            kind=kind,
            priority=priority,
            request=stored,
        )
        session.add(job)
        session.flush()
        for position, each in enumerate(inputs):
            each.job_id, each.position = job.id, position
        session.add_all(inputs)
    context.runner.wake()
    return job


def get_job(context: Context, *, job_id: str, kind: Kind | None = None) -> Job:
    with context.database.reading() as session:
        return find_job(context, session, job_id, kind)


async def wait_for_job(
    context: Context, *, job_id: str, seconds: float, kind: Kind | None = None
) -> Job:
    """The job as soon as it has ended, or as it stands after `seconds`."""
    deadline = time.monotonic() + seconds
    with context.waiters.watch(job_id) as announced:
        while True:
            announced.clear()
            job = await to_thread.run_sync(lambda: get_job(context, job_id=job_id, kind=kind))
            left = deadline - time.monotonic()
            if job.status not in UNFINISHED or left <= 0 or context.waiters.closed:
                return job
            with suppress(TimeoutError):
                await asyncio.wait_for(announced.wait(), min(left, _LOOK_AGAIN_SECONDS))


def cancel_job(context: Context, *, job_id: str) -> Job:
    lifecycle.cancel(context.database, get_job(context, job_id=job_id).id)
    context.waiters.announce(job_id)
    return get_job(context, job_id=job_id)


def list_jobs(
    context: Context,
    session: Session,
    kind: Kind,
    *filters: ColumnElement[bool],
    window: Window,
    schema: type[Item],
) -> Page[Item]:
    options = [] if "result" in schema.model_fields else [defer(Job.result)]
    filters += (Job.kind.in_(kind.names),)
    return context.caller.page(
        session, Job, *filters, window=window, schema=schema, options=options
    )


def delete_job(context: Context, *, job_id: str, kind: Kind) -> Job:
    """Delete a job and those computed from it. One that runs stops at its next heartbeat."""
    with context.database.writing() as session:
        job = find_job(context, session, job_id, kind)
        erased = erase_jobs(session, Job.id == job.id)
    for each in erased:
        context.waiters.announce(each)
    return job


def find_job(
    context: Context, session: Session, job_id: str, kind: Kind | None = None, *, keep: bool = False
) -> Job:
    filters, noun = ([Job.kind.in_(kind.names)], kind.noun) if kind else ([], "job")
    return context.caller.find(session, Job, job_id, *filters, noun=noun, keep=keep)
