"""Every change of a job's state. Each is one UPDATE, so that no two can interleave.

    queued → running → succeeded | failed
    running → queued               its worker was lost or shut down
    queued | running → cancelled

A worker's writes name its attempt and require `running`. So a worker whose job was
cancelled, deleted or handed on changes nothing, and learns of it at its next heartbeat.
"""

from importlib.metadata import version
from typing import Any

from sqlalchemy import ColumnElement, func, select, update
from sqlalchemy.orm import aliased

from tierfit_worker.store.database import Database
from tierfit_worker.store.tables import UNFINISHED, Job, Status, now

MAX_DEATHS = 3
VERSION = version("tierfit")

_RELEASED = {"worker": None, "lease_until": None, "compiling": False}


def claim(database: Database, *, worker: str, lease_seconds: float) -> Job | None:
    """Take the best waiting job: by priority, then the least busy project, then the oldest."""
    waiting, running = aliased(Job), aliased(Job)
    project_load = (
        select(func.count())
        .where(running.status == "running", running.project_id == waiting.project_id)
        .scalar_subquery()
    )
    best = (
        select(waiting.id)
        .where(waiting.status == "queued")
        .order_by(waiting.priority, project_load, waiting.created_at)
        .limit(1)
        .with_for_update(skip_locked=True)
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
        return session.scalar(claiming.returning(Job))


def heartbeat(database: Database, job: Job, *, lease_seconds: float, compiling: bool) -> bool:
    """Extend the lease. False when the job is no longer this attempt's."""
    renewal = {"lease_until": database.clock + lease_seconds, "compiling": compiling}
    return bool(_change(database, _held(job), renewal))


def succeed(database: Database, job: Job, result: dict[str, Any]) -> None:
    outcome = {"result": result, "progress": 1.0, "version": VERSION}
    _change(database, _held(job), _ended("succeeded") | outcome)


def fail(database: Database, job: Job, error: str) -> None:
    _change(database, _held(job), _ended("failed") | {"error": error})


def cancel(database: Database, job_id: str) -> None:
    """Cancel a job unless it has ended."""
    _change(database, (Job.id == job_id) & Job.status.in_(UNFINISHED), _ended("cancelled"))


def hand_back(database: Database, *, worker: str) -> None:
    """Queue again the job of a worker that was stopped on purpose."""
    _requeue(database, Job.worker == worker, deaths=Job.deaths)


def recover(database: Database, *, worker: str) -> None:
    """Queue again the job of a worker that is known to have died."""
    _count_death(database, Job.worker == worker)


def sweep(database: Database) -> int:
    """Queue again the jobs whose lease has run out, and count the jobs that wait."""
    _count_death(database, Job.lease_until < database.clock)
    with database.reading() as session:
        return session.execute(select(func.count()).where(Job.status == "queued")).scalar_one()


def _count_death(database: Database, lost: ColumnElement[bool]) -> None:
    error = (
        f"The worker died {MAX_DEATHS} times while running this job, most likely for lack of "
        "memory. Try a smaller model or data set, or a machine with more memory."
    )
    last = (Job.status == "running") & lost & (Job.deaths >= MAX_DEATHS - 1)
    _change(database, last, _ended("failed") | {"error": error, "deaths": Job.deaths + 1})
    _requeue(database, lost & (Job.deaths < MAX_DEATHS - 1), deaths=Job.deaths + 1)


def _requeue(database: Database, which: ColumnElement[bool], *, deaths: Any) -> None:
    values = _RELEASED | {"status": "queued", "started_at": None, "deaths": deaths}
    _change(database, (Job.status == "running") & which, values)


def _held(job: Job) -> ColumnElement[bool]:
    return (Job.id == job.id) & (Job.attempt == job.attempt) & (Job.status == "running")


def _ended(status: Status) -> dict[str, Any]:
    return _RELEASED | {"status": status, "finished_at": now()}


def _change(database: Database, which: ColumnElement[bool], values: dict[str, Any]) -> int:
    with database.writing() as session:
        return session.connection().execute(update(Job).where(which).values(values)).rowcount
