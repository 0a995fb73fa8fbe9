"""What the server needs of a runner, and the sweep that both share."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from threading import Event, Thread

from sqlalchemy import select

from tierfit_worker.jobs import lifecycle
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database
from tierfit_worker.store.deletion import finish_erasing
from tierfit_worker.store.disk import is_full
from tierfit_worker.store.faults import StoreError

logger = logging.getLogger(__name__)


class Runner(ABC):
    """The server's side of a runner. `on_end` is called, from any thread, with ended jobs' ids.

    Wake-ups in both directions may be lost. They only save time: the sweep repeats them.
    """

    name: str

    def __init__(
        self, settings: Settings, database: Database, on_end: Callable[[str], None]
    ) -> None:
        self._settings = settings
        self._database = database
        self._on_end = on_end
        self._stopping = Event()
        self._threads: list[Thread] = []

    def start(self) -> None:
        """Begin to sweep in the background."""
        self._in_thread(self._sweep)

    def stop(self) -> None:
        """End the runner's threads, and wait for them."""
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    @abstractmethod
    def wake(self) -> None:
        """Say that one more job waits. Call it after the job's row is committed."""

    @abstractmethod
    def is_compiling(self) -> bool:
        """Whether this server is compiling the numerical core for its workers."""

    @abstractmethod
    def _remind(self, waiting: int) -> None:
        """Make sure that the workers know of this many waiting jobs."""

    def _in_thread(self, work: Callable[[], None]) -> None:
        self._threads.append(Thread(target=work, daemon=True))
        self._threads[-1].start()

    def _sweep(self) -> None:
        """A lease must have run out by the end of the last sweep, and that must have succeeded.

        So after a time in which nobody could write, the workers have a turn to renew theirs.
        """
        last_ended = 0.0
        while not self._stopping.wait(min(2, self._settings.lease_seconds / 2)):
            before, last_ended = last_ended, 0.0
            try:
                if waiting := lifecycle.sweep(self._database, before=before):
                    self._remind(waiting)
                if not is_full(self._database):  # a sweep that changes no row succeeds even then
                    with self._database.reading() as session:
                        last_ended = session.execute(select(self._database.clock)).scalar_one()
                finish_erasing(self._database, seconds=0.05)
            except StoreError as error:
                logger.warning("The sweep must wait: %s", error)
            except Exception:
                logger.exception("The sweep failed, and will be tried again")
