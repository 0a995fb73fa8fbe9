"""What `tierfit worker` runs: Celery's pool of processes, under a supervisor."""

import os
import socket
from collections.abc import Callable

from celery.concurrency.asynpool import AsynPool
from celery.concurrency.prefork import TaskPool
from celery.signals import worker_shutting_down

from tierfit.errors import InputError
from tierfit_worker.runners import celery_process
from tierfit_worker.runners.broker import celery_app
from tierfit_worker.runners.processes import start_compiler
from tierfit_worker.runners.supervisor import Supervisor
from tierfit_worker.settings import Settings
from tierfit_worker.store.migrations import open_migrated


class _PromptPool(TaskPool):
    """Replaces a process soon. Celery misses the end of a large one, and looks again after 5 s."""

    class Pool(AsynPool):
        @property
        def timers(self) -> dict[Callable[[], None], float]:
            return {self.maintain_pool: 0.3}


def run_worker(settings: Settings) -> int:
    """Run jobs until told to stop. Returns the exit code."""
    if not settings.broker_url:
        raise InputError(
            "A worker needs TIERFIT_DATABASE_URL and TIERFIT_BROKER_URL. "
            "Without them, `tierfit serve` runs the jobs itself."
        )
    app = celery_app(settings)
    app.conf.imports = [celery_process.__name__]  # for processes that are spawned, not forked
    supervisor = Supervisor(settings, open_migrated(settings))
    os.environ[celery_process.SIGNS_FOLDER] = str(supervisor.folder)
    start_compiler()

    @worker_shutting_down.connect(weak=False)
    def stop_at_once(**_: object) -> None:
        """Celery would wait for the jobs, which may take an hour. It holds nothing of value."""
        supervisor.stop()
        os._exit(0)

    worker = app.Worker(
        hostname=f"tierfit-{os.getpid()}@{socket.gethostname()}",
        pool_cls=_PromptPool,
        concurrency=settings.workers,
        loglevel="WARNING",
        quiet=True,
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    )
    supervisor.start()
    print(f"tierfit is running jobs in {settings.workers} processes", flush=True)
    worker.start()
    return worker.exitcode or 0
