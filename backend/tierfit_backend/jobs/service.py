import asyncio
import json
import time
from contextlib import suppress

from anyio import to_thread
from pydantic import BaseModel
from sqlalchemy.orm import Session

from tierfit.errors import InputError
from tierfit_backend.context import Context
from tierfit_backend.datasets.service import find_dataset
from tierfit_worker.jobs import lifecycle
from tierfit_worker.store.tables import UNFINISHED, Job

# Only for ends that nobody announces, such as a lost message or a failure by the sweep.
_LOOK_AGAIN_SECONDS = 1.0


def queue_job(
    context: Context, *, kind: str, dataset_id: str, request: BaseModel, priority: int
) -> Job:
    try:
        stored = json.loads(request.model_dump_json(exclude_unset=True))
    except ValueError:  # JSON can spell half a surrogate pair, which no answer could hold
        raise InputError("The request holds text that is not valid Unicode.") from None
    with context.database.writing() as session:
        dataset = find_dataset(context, session, dataset_id)
        job = Job(
            project_id=dataset.project_id,
            dataset_id=dataset.id,
            kind=kind,
            priority=priority,
            request=stored,
        )
        session.add(job)
    context.runner.wake()
    return job


def get_job(context: Context, *, job_id: str, kind: str | None = None) -> Job:
    with context.database.reading() as session:
        return _find(context, session, job_id, kind)


async def wait_for_job(
    context: Context, *, job_id: str, seconds: float, kind: str | None = None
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


def delete_job(context: Context, *, job_id: str, kind: str) -> Job:
    """Delete a job. If it runs, its worker stops at the next heartbeat."""
    with context.database.writing() as session:
        job = _find(context, session, job_id, kind)
        session.delete(job)
    context.waiters.announce(job_id)
    return job


def _find(context: Context, session: Session, job_id: str, kind: str | None) -> Job:
    filters = [Job.kind == kind] if kind else []
    return context.caller.find(session, Job, job_id, *filters, noun=kind or "job")
