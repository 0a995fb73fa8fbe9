"""What a service function is given: the running server's parts, and who is calling."""

from dataclasses import dataclass

from tierfit_backend.access import Caller
from tierfit_backend.jobs.waiting import Waiters
from tierfit_worker.health import Examiner
from tierfit_worker.runners.base import Runner
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database


@dataclass(frozen=True)
class Context:
    settings: Settings
    database: Database
    runner: Runner
    examiner: Examiner
    waiters: Waiters
    caller: Caller
    # The request's Idempotency-Key, and what it asks for.
    retry: tuple[str, tuple[str, bytes]] | None = None
