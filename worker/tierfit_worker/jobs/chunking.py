"""A long job as child jobs, which spread over the workers and keep their results through a crash.

The first worker to claim the job splits it. The job then stays `running` with no worker, and its
chunks are `held`. One is queued at a time, and whoever claims it queues the next. So the queue
stays short, any number of workers join in, and long jobs take turns. The last chunk to end queues
a `merge`, which either ends the job or splits it again, as a search must. A job of one chunk is
run at once by the worker that claimed it.

Every transaction here locks the parent before any child, as cancelling and deleting do.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from tierfit_worker.jobs import lifecycle
from tierfit_worker.jobs.lifecycle import change, delete_chunks, end_whole, held, store_result
from tierfit_worker.store.database import Database
from tierfit_worker.store.results import Encoded
from tierfit_worker.store.tables import Job, now

CHUNK, MERGE = "chunk", "merge"

MOST_AT_ONCE = 2000  # bounds the transaction of a split; the rest follow at the next merge
_RECENT_CHUNKS = 20  # the time left comes from their pace
_ALMOST_DONE = 0.99
_TICK = timedelta(microseconds=1)


class Part(NamedTuple):
    """The request of a chunk: its work, and about how much of the whole that is."""

    work: dict[str, Any]
    share: float


def parent_of(database: Database, job: Job) -> Job | None:
    """Return the long job that a chunk or merge belongs to, or None if it has been deleted."""
    with database.reading() as session:
        return session.get(Job, job.parent_id)


def finished_chunks(database: Database, parent: Job) -> list[Any]:
    """Return the results of the job's finished chunks, as JSON values in no fixed order."""
    results = select(Job.result).filter_by(parent_id=parent.id, status="succeeded")
    with database.reading() as session:
        return list(session.scalars(results))


def split(database: Database, job: Job, parts: Sequence[Part]) -> None:
    """Give a long job further chunks. `job` is the claimed job itself, or its merge."""
    with database.writing() as session:
        # The new attempt stops this worker's heartbeat from taking out a lease again.
        waiting = lifecycle.RELEASED | {"attempt": Job.attempt + 1}
        if not (parent := _lock_parent(session, job)) or not change(session, held(job), waiting):
            return
        session.connection().execute(delete(Job).filter_by(id=job.id, kind=MERGE))
        first = now()  # chunks are queued in the order of their times
        chunks = [
            _child(parent, CHUNK, "held", part._asdict()) | {"created_at": first + k * _TICK}
            for k, part in enumerate(parts[:MOST_AT_ONCE])
        ]
        session.connection().execute(insert(Job), chunks)
        _queue_next(session, parent)


def queue_next(database: Database, chunk: Job) -> bool:
    """Offer another worker the chunk after this one. False if none was added to the queue."""
    with database.writing() as session:
        parent = _lock_parent(session, chunk)
        return parent is not None and _queue_next(session, parent)


def finish_chunk(
    database: Database, chunk: Job, result: Encoded, *, seconds_allowed: float
) -> bool:
    """Store a chunk's result. True if it was the last, and the merge is now queued."""
    with database.writing() as session:
        parent = _lock_parent(session, chunk)
        if not parent or not store_result(database, session, held(chunk), result):
            return False
        spent = parent.seconds_spent + (now() - (chunk.started_at or now())).total_seconds()
        if spent > seconds_allowed:
            error = (
                f"The {parent.kind} was stopped at the limit of {seconds_allowed:g} seconds of "
                "computing. Ask for fewer replicates or fits, or raise TIERFIT_LONG_JOB_SECONDS."
            )
            end_whole(session, parent.id, lifecycle.failed(error))
            return False
        parent.seconds_spent = spent
        parent.progress = min(parent.progress + chunk.request["share"], _ALMOST_DONE)
        parent.seconds_left = (1 - parent.progress) * _seconds_for_all(session, parent)
        if _any_child(session, parent, "held", "queued", "running", "failed"):
            return False
        session.connection().execute(insert(Job), _child(parent, MERGE, "queued", {}))
        return True


def finish_whole(database: Database, merge: Job, result: Encoded) -> None:
    """End a long job with its result, and delete its chunks, if the merge is still held."""
    with database.writing() as session:
        parent = _lock_parent(session, merge)
        if parent and session.scalar(select(Job.id).where(held(merge)).with_for_update()):
            store_result(database, session, Job.id == parent.id, result)
            delete_chunks(session, parent.id)


def _lock_parent(session: Session, job: Job) -> Job | None:
    running = select(Job).filter_by(id=job.parent_id or job.id, status="running")
    return session.scalar(running.with_for_update(key_share=True))


def _child(parent: Job, kind: str, status: str, request: dict[str, Any]) -> dict[str, Any]:
    inherited = {key: getattr(parent, key) for key in ("project_id", "owner_id", "priority")}
    return inherited | {"parent_id": parent.id, "kind": kind, "status": status, "request": request}


def _any_child(session: Session, parent: Job, *statuses: str) -> str | None:
    children = select(Job.id).where(Job.parent_id == parent.id, Job.status.in_(statuses))
    return session.scalar(children.order_by(Job.created_at).limit(1))


def _queue_next(session: Session, parent: Job) -> bool:
    if _any_child(session, parent, "queued") or not (chunk := _any_child(session, parent, "held")):
        return False
    # It joins the back of the queue, behind the chunks of other long jobs.
    return bool(change(session, Job.id == chunk, {"status": "queued", "created_at": now()}))


def _seconds_for_all(session: Session, parent: Job) -> float:
    """At the latest chunks' pace by the clock, which reflects the workers that the job gets."""
    done = select(Job.started_at, Job.request).filter_by(parent_id=parent.id, status="succeeded")
    recent = session.execute(done.order_by(Job.finished_at.desc()).limit(_RECENT_CHUNKS)).all()
    seconds = (now() - min(chunk.started_at for chunk in recent)).total_seconds()
    return max(seconds, 0.0) / sum(chunk.request["share"] for chunk in recent)
