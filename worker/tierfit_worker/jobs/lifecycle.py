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

from sqlalchemy import ColumnElement, ScalarSelect, delete, func, insert, select, update
from sqlalchemy.orm import Session, aliased

from tierfit_worker.store.database import Database
from tierfit_worker.store.disk import require_disk_room
from tierfit_worker.store.results import Encoded
from tierfit_worker.store.tables import UNFINISHED, Job, LargeCovariance, Status, now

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
    )
    claimed = {
        "status": "running",
        "attempt": Job.attempt + 1,
        "worker": worker,
        "lease_until": database.clock + lease_seconds,
    }
    with database.writing() as session:
        if quota:  # two claims must not both take an owner's last place
            database.lock(session, "claims")
        if (job_id := session.scalar(best)) is None:
            return None
        change(session, Job.id == job_id, claimed | {"started_at": now()})
        return session.get(Job, job_id)


def heartbeat(database: Database, job: Job, *, lease_seconds: float, compiling: bool) -> bool:
    """Extend the lease. False when the job is no longer this attempt's."""
    renewal = {"lease_until": database.clock + lease_seconds, "compiling": compiling}
    return bool(_change(database, held(job), renewal))


def in_vain(database: Database, attempts: set[tuple[str, int]]) -> set[tuple[str, int]]:
    """Of pairs of a job's id and attempt, return those whose work would be in vain."""
    ids = [job_id for job_id, _ in attempts]
    # After its commit, a large result takes seconds to be copied from SQLite's log.
    is_wanted = Job.status.in_(["running", "succeeded"])
    wanted = select(Job.id, Job.attempt).where(Job.id.in_(ids), is_wanted)
    with database.reading() as session:
        return attempts - {(row.id, row.attempt) for row in session.execute(wanted)}


def succeed(database: Database, job: Job, result: Encoded) -> None:
    """Store the result, unless the job is no longer this attempt's."""
    with database.writing() as session:
        store_result(database, session, held(job), result)


def fail(database: Database, job: Job, error: str) -> None:
    """End the job with a message for its owner. A chunk takes the whole job with it."""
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


def sweep(database: Database, *, before: float | None = None) -> int:
    """Queue again the jobs whose lease has run out, and count the jobs that wait.

    With `before`, a lease must have run out by that time of the database's clock.
    """
    expired = Job.lease_until < (database.clock if before is None else before)
    # A row that a frozen worker has locked must not hold up the others.
    lost = select(Job.id).where(Job.status == "running", expired)
    _count_death(database, Job.id.in_(lost.with_for_update(skip_locked=True, key_share=True)))
    with database.reading() as session:
        return session.execute(select(func.count()).where(Job.status == "queued")).scalar_one()


def held(job: Job) -> ColumnElement[bool]:
    """Return the condition that the job still runs under this attempt."""
    return (Job.id == job.id) & (Job.attempt == job.attempt) & (Job.status == "running")


def store_result(
    database: Database, session: Session, which: ColumnElement[bool], result: Encoded
) -> bool:
    """End the job with its result. False if there is no such job."""
    require_disk_room(database, session, result.n_bytes)
    columns = {"result": result.result, "view": result.view, "progress": 1.0, "version": VERSION}
    if result.covariance and (
        job_id := session.scalar(select(Job.id).where(which).with_for_update())
    ):
        apart = insert(LargeCovariance).values(job_id=job_id, content=result.covariance)
        session.connection().execute(apart)
    return bool(change(session, which, _ended("succeeded") | columns))


def failed(error: str | None) -> dict[str, Any]:
    """Return the values of a job's columns once it has failed."""
    return _ended("failed") | {"error": error}


def change(session: Session, which: ColumnElement[bool], values: dict[str, Any]) -> int:
    """Update the jobs that meet a condition, and return their number."""
    return session.connection().execute(update(Job).where(which).values(values)).rowcount


def end_whole(session: Session, job_id: str, values: dict[str, Any]) -> None:
    """End an unfinished job, and delete its chunks, which stops those that run."""
    change(session, (Job.id == job_id) & Job.status.in_(UNFINISHED), values)
    delete_chunks(session, job_id)


def delete_chunks(session: Session, job_id: str) -> None:
    """Delete a long job's chunks and merge. Those that run stop at their next heartbeat."""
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
        failures = session.execute(chunks).all()
    for parent_id, error in failures:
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
