"""A job's changes of state. Each is one UPDATE, so that no two can interleave.

    queued → running → succeeded | failed
    running → queued               its worker was lost or shut down
    queued | running → cancelled

A worker's writes name its attempt and require `running`. So a worker whose job was
cancelled, deleted or handed on changes nothing, and learns of it at its next heartbeat.
`chunking` adds the changes of a job that is split.
"""

from datetime import timedelta
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from sqlalchemy import ColumnElement, ScalarSelect, delete, func, select, update
from sqlalchemy.orm import Session, aliased

from tierfit_worker.store.database import Database
from tierfit_worker.store.tables import UNFINISHED, Job, Status, now

# A model is written straight to JSON.
Result = BaseModel | dict[str, Any]

MAX_DEATHS = 3
VERSION = version("tierfit")
RELEASED = {"worker": None, "lease_until": None, "compiling": False}

# Somebody is waiting for a fit. An analysis may take many fits' time, and a study hours.
FIT_PRIORITY, FOLLOW_UP_PRIORITY, LONG_PRIORITY = 0, 1, 2
# An idle worker would have claimed a fit by then.
_OVERDUE = timedelta(seconds=0.25)


def claim(
    database: Database,
    *,
    worker: str,
    lease_seconds: float,
    quota: int | None = None,
    overdue_fits_only: bool = False,
) -> Job | None:
    """Take the best waiting job, unless its owner already runs `quota` that are as urgent.

    Jobs go by priority; then to the owner who holds the fewest workers, or whose turn is longest
    ago; then to the least busy project; then by age.
    """
    waiting, other = aliased(Job), aliased(Job)
    same_owner = other.owner_id == waiting.owner_id

    def load(*which: ColumnElement[bool]) -> ScalarSelect[int]:
        at_work = other.status == "running", other.worker.is_not(None)
        return select(func.count()).where(*at_work, *which).scalar_subquery()

    last_turn = select(func.max(other.started_at)).where(same_owner).scalar_subquery()
    eligible = [waiting.status == "queued"]
    if quota:
        eligible.append(load(same_owner, other.priority <= waiting.priority) < quota)
    if overdue_fits_only:
        eligible += [waiting.priority == FIT_PRIORITY, waiting.created_at < now() - _OVERDUE]
        eligible.append(waiting.deaths == 0)  # or it might take the other job down with it
    best = (
        select(waiting.id)
        .where(*eligible)
        .order_by(waiting.priority, load(same_owner), last_turn.nulls_first())
        .order_by(load(other.project_id == waiting.project_id), waiting.created_at)
        .limit(1)
        .with_for_update(skip_locked=True, key_share=True)
        .scalar_subquery()
    )
    claiming = update(Job).where(Job.id == best, Job.status == "queued")
    claiming = claiming.values(
        status="running",
        attempt=Job.attempt + 1,
        worker=worker,
        lease_until=database.clock + lease_seconds,
        started_at=now(),
    )
    with database.writing() as session:
        if quota:  # two claims must not both take an owner's last place
            database.lock(session, "claims")
        return session.scalar(claiming.returning(Job))


def heartbeat(database: Database, job: Job, *, lease_seconds: float, compiling: bool) -> bool:
    """Extend the lease. False when the job is no longer this attempt's."""
    renewal = {"lease_until": database.clock + lease_seconds, "compiling": compiling}
    return bool(_change(database, held(job), renewal))


def succeed(
    database: Database, job: Job, result: Result, view: dict[str, Any] | None = None
) -> None:
    _change(database, held(job), succeeded(result, view))


def fail(database: Database, job: Job, error: str) -> None:
    _change(database, held(job), failed(error))
    if job.parent_id:
        _fail_parents(database)


def cancel(database: Database, job_id: str) -> None:
    """Cancel a job unless it has ended. A chunk is cancelled with the whole that it belongs to."""
    with database.writing() as session:
        parent_id = session.scalar(select(Job.parent_id).where(Job.id == job_id))
        end_whole(session, parent_id or job_id, _ended("cancelled"))


def hand_back(database: Database, *, worker: str) -> None:
    """Queue again the jobs of a worker that was stopped on purpose."""
    _requeue(database, Job.worker == worker, deaths=Job.deaths)


def recover(database: Database, *, worker: str) -> None:
    """Queue again the jobs of a worker that is known to have died."""
    _count_death(database, Job.worker == worker)


def sweep(database: Database) -> int:
    """Queue again the jobs whose lease has run out, and count the jobs that wait."""
    _count_death(database, Job.lease_until < database.clock)
    with database.reading() as session:
        return session.execute(select(func.count()).where(Job.status == "queued")).scalar_one()


def held(job: Job) -> ColumnElement[bool]:
    return (Job.id == job.id) & (Job.attempt == job.attempt) & (Job.status == "running")


def succeeded(result: Result | None, view: dict[str, Any] | None = None) -> dict[str, Any]:
    return _ended("succeeded") | {
        "result": result,
        "view": view,
        "progress": 1.0,
        "version": VERSION,
    }


def failed(error: str | None) -> dict[str, Any]:
    return _ended("failed") | {"error": error}


def change(session: Session, which: ColumnElement[bool], values: dict[str, Any]) -> int:
    return session.connection().execute(update(Job).where(which).values(values)).rowcount


def end_whole(session: Session, job_id: str, values: dict[str, Any]) -> None:
    """End an unfinished job, and delete its chunks, which stops those that run."""
    change(session, (Job.id == job_id) & Job.status.in_(UNFINISHED), values)
    session.connection().execute(delete(Job).where(Job.parent_id == job_id))


def _count_death(database: Database, lost: ColumnElement[bool]) -> None:
    error = (
        f"The worker died {MAX_DEATHS} times while running this job, most likely for lack of "
        "memory. Try a smaller model or data set, or a machine with more memory."
    )
    last = (Job.status == "running") & lost & (Job.deaths >= MAX_DEATHS - 1)
    _change(database, last, failed(error) | {"deaths": Job.deaths + 1})
    _requeue(database, lost & (Job.deaths < MAX_DEATHS - 1), deaths=Job.deaths + 1)
    _fail_parents(database)


def _fail_parents(database: Database) -> None:
    """A chunk's failure is that of the whole. The sweep repeats this, should a crash prevent it."""
    chunks = select(Job.parent_id, Job.error).where(
        Job.status == "failed", Job.parent_id.is_not(None)
    )
    with database.reading() as session:
        found = session.execute(chunks).all()
    for parent_id, error in found:
        with database.writing() as session:
            end_whole(session, str(parent_id), failed(error))


def _requeue(database: Database, which: ColumnElement[bool], *, deaths: Any) -> None:
    values = RELEASED | {"status": "queued", "started_at": None, "deaths": deaths}
    _change(database, (Job.status == "running") & which, values)


def _ended(status: Status) -> dict[str, Any]:
    return RELEASED | {"status": status, "finished_at": now(), "seconds_left": None}


def _change(database: Database, which: ColumnElement[bool], values: dict[str, Any]) -> int:
    with database.writing() as session:
        return change(session, which, values)
