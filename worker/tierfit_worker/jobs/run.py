"""Runs one job under its lease. Both runners come through here."""

import logging
import os
import socket
import time
from contextlib import nullcontext
from threading import Event, Thread

from sqlalchemy.exc import OperationalError

from tierfit.errors import InputError
from tierfit.runtime import compiling_less, interruptible
from tierfit.warmup import is_compiled
from tierfit_worker.jobs import lifecycle
from tierfit_worker.jobs.kinds import KINDS
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database
from tierfit_worker.store.tables import Job

logger = logging.getLogger(__name__)

# Also how soon a cancelled job stops computing.
_HEARTBEAT_SECONDS = 0.3


class _Interrupted(BaseException):
    """The job is no longer this worker's. Not an Exception, so that no handler swallows it."""


def run_next_job(database: Database, settings: Settings, *, worker: str = "") -> str | None:
    """Claim the best waiting job and run it. Returns its id, or None if none waits."""
    worker = worker or f"{socket.gethostname()}:{os.getpid()}"
    job = lifecycle.claim(database, worker=worker, lease_seconds=settings.lease_seconds)
    if job is None:
        return None
    run_job(database, settings, job)
    return job.id


def run_job(database: Database, settings: Settings, job: Job) -> None:
    """Do a claimed job's work and store how it ended."""
    over = Event()

    def check() -> None:
        if over.is_set():
            raise _Interrupted

    Thread(target=_keep_lease, args=(database, settings, job, over), daemon=True).start()
    try:
        with interruptible(check), nullcontext() if is_compiled() else compiling_less():
            result = KINDS[job.kind](database, job)
        lifecycle.succeed(database, job, result.model_dump(mode="json"))
    except _Interrupted:
        pass
    except OperationalError:
        raise  # the database is away, not the job at fault: it runs again when its lease ends
    except Exception as error:
        lifecycle.fail(database, job, _explain(job, error))
    finally:
        over.set()


def _explain(job: Job, error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The worker ran out of memory. Try a smaller model or data set."
    logger.error("Job %s failed", job.id, exc_info=error)
    return f"tierfit met a fault of its own. The worker's log has the details under job {job.id}."


def _keep_lease(database: Database, settings: Settings, job: Job, over: Event) -> None:
    """Renew the lease until the job is over, lost or out of time."""
    deadline = time.monotonic() + settings.job_seconds
    while not over.wait(_HEARTBEAT_SECONDS):
        try:
            if time.monotonic() > deadline:
                message = (
                    f"The job was stopped at the time limit of {settings.job_seconds:g} seconds. "
                    "Try a simpler model or fewer quadrature points, or raise TIERFIT_JOB_SECONDS."
                )
                lifecycle.fail(database, job, message)
            if not lifecycle.heartbeat(
                database, job, lease_seconds=settings.lease_seconds, compiling=not is_compiled()
            ):
                over.set()
        except OperationalError as error:
            logger.warning("Job %s could not renew its lease: %s", job.id, error.orig)
