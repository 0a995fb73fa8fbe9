"""What the server needs of a runner, and the sweep that both share."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from threading import Event, Thread

from sqlalchemy.exc import OperationalError

from tierfit_worker.jobs import lifecycle
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database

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
        self._in_thread(self._sweep)

    def stop(self) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    @abstractmethod
    def wake(self) -> None:
        """Say that one more job waits. Call it after the job's row is committed."""

    @abstractmethod
    def fault(self) -> str | None:
        """Why jobs cannot reach the workers now, if they cannot."""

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
        while not self._stopping.wait(min(2, self._settings.lease_seconds / 2)):
            try:
                if waiting := lifecycle.sweep(self._database):
                    self._remind(waiting)
            except OperationalError as error:
                logger.warning("The sweep cannot reach the database: %s", error.orig)
            except Exception:
                logger.exception("The sweep failed, and will be tried again")
