"""The default runner: worker processes of the server's own, each on a pipe."""

import logging
import secrets
import time
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Lock

from tierfit.warmup import is_compiled
from tierfit_worker.jobs import lifecycle
from tierfit_worker.jobs.signs import Signs
from tierfit_worker.runners.base import Runner
from tierfit_worker.runners.processes import (
    give_way,
    load_core_when_compiled,
    spawn,
    spawning,
    start_compiler,
)
from tierfit_worker.runners.supervisor import Supervisor
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database
from tierfit_worker.store.faults import StoreError

logger = logging.getLogger(__name__)

_MORE_WORK = "more work"


class _Worker:
    """A process that answers each wake-up with the ids of the jobs it ran, and then None.

    In between it may send `_MORE_WORK`, for the other workers.
    """

    def __init__(self, settings: Settings, signs: Path) -> None:
        self.name = secrets.token_hex(8)
        self.pipe, far_end = spawning.Pipe()
        self.process = spawn(_work, settings, signs, self.name, far_end)
        far_end.close()
        self._lock = Lock()
        self._busy, self._wanted = True, False
        self.last_job_ended = 0.0
        self.started = time.monotonic()

    def wake(self) -> bool:
        """Whether it was idle. If not, it looks once more before it rests."""
        # A busy worker reads nothing, so sending to it would fill the pipe and block.
        with self._lock, suppress(OSError):
            self._wanted = self._busy
            if not self._busy:
                self._busy = True
                self.pipe.send(None)
                return True
        return False

    def fell_idle(self) -> None:
        with self._lock:
            self._busy = False
        if self._wanted:  # a job may have come just after its last look
            self.wake()


class LocalRunner(Runner):
    name = "local"

    def start(self) -> None:
        self._replacing = Lock()
        self._supervisor = Supervisor(self._settings, self._database)
        self._supervisor.start()
        self._workers = [self._new_worker() for _ in range(self._settings.workers)]
        self._compiler = start_compiler()
        for slot in range(len(self._workers)):
            self._in_thread(partial(self._attend, slot))
        super().start()

    def stop(self) -> None:
        with self._replacing:
            self._stopping.set()
        self._supervisor.stop()
        if self._compiler:
            self._compiler.kill()
        for worker in self._workers:
            worker.process.kill()
        super().stop()

    def wake(self) -> None:
        # One idle worker is enough. The last to have worked most likely has the job's table and
        # fit in memory, which any other would have to load and fit again.
        for worker in sorted(self._workers, key=lambda worker: -worker.last_job_ended):
            if worker.wake():
                return

    def is_compiling(self) -> bool:
        return self._compiler is not None and self._compiler.is_alive() and not is_compiled()

    def _remind(self, waiting: int) -> None:
        for worker in self._workers:
            worker.wake()

    def _new_worker(self) -> _Worker:
        return _Worker(self._settings, self._supervisor.folder)

    def _attend(self, slot: int) -> None:
        """Pass on a worker's reports, and replace it when it dies."""
        while True:
            worker = self._workers[slot]
            with suppress(EOFError, OSError):
                while True:
                    if (message := worker.pipe.recv()) == _MORE_WORK:
                        self.wake()
                    elif message:
                        worker.last_job_ended = time.monotonic()
                        self._on_end(message)
                    else:
                        worker.fell_idle()
            # The pause keeps a worker that cannot start from spinning.
            if self._stopping.wait(0.5 if time.monotonic() - worker.started < 3 else 0.1):
                return
            logger.warning("A worker ended (exit code %s); replacing it", worker.process.exitcode)
            with suppress(StoreError):  # or else its lease runs out
                lifecycle.recover(self._database, worker=worker.name)
            with self._replacing:
                if self._stopping.is_set():
                    return
                self._workers[slot] = self._new_worker()
            self.wake()


def _work(settings: Settings, folder: Path, name: str, pipe: Connection) -> None:
    from tierfit_worker.jobs.run import Worker  # brings Numba, which the server does without

    give_way()
    sending = Lock()

    def send(message: str | None) -> None:
        with sending, suppress(OSError):
            pipe.send(message)

    signs = Signs(folder, name)
    worker = Worker(Database(settings), settings, partial(send, _MORE_WORK), send, signs)
    load_core_when_compiled()
    with suppress(EOFError, OSError):  # the server is gone
        while True:
            while worker.run_next_job():
                pass
            send(None)
            pipe.recv()
