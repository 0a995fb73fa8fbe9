"""Whether a job would run now. `/health`, `tierfit check` and the pages all ask here."""

import os
from concurrent.futures import Future
from threading import Lock, Thread

from sqlalchemy import text

from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database, require_this_release
from tierfit_worker.store.disk import is_full, require_disk_room
from tierfit_worker.store.faults import AwayError, DiskFullError, ReadOnlyError, StoreError
from tierfit_worker.store.pulses import workers_trouble

PATIENCE_SECONDS = 1.2
# What it means when an examination takes longer: the broker is given less time than that.
UNANSWERED = AwayError.usual_message

_BROKER_SECONDS = 0.5


class Examiner:
    """Runs one examination at a time, in a thread that a frozen database may hold for good."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._database, self._lock = database, Lock()
        self._latest: Future[str | None] | None = None
        self._broker = None
        if settings.broker_url:
            from tierfit_worker.runners.redis_link import redis_client  # slow to import

            self._broker = redis_client(settings, seconds=_BROKER_SECONDS)

    def trouble(self) -> str | None:
        """Return why a job would not run, or None if it would."""
        try:
            return self.examination().result(PATIENCE_SECONDS)
        except TimeoutError:
            return UNANSWERED

    def examination(self) -> Future[str | None]:
        """Begin to look for `trouble`, or join the look that is under way."""
        with self._lock:
            if self._latest is None or self._latest.done():
                self._latest = Future()
                self._latest.set_running_or_notify_cancel()  # so that no one waiter cancels it
                Thread(target=self._examine, args=[self._latest], daemon=True).start()
            return self._latest

    def _examine(self, outcome: Future[str | None]) -> None:
        try:
            outcome.set_result(self._store_trouble() or self._broker_trouble())
        except Exception as error:
            outcome.set_exception(error)

    def _store_trouble(self) -> str | None:
        database = self._database
        # First, because Postgres stops when its log has no room.
        if is_full(database):
            return DiskFullError.usual_message
        try:
            with database.reading() as session:
                require_this_release(session)
                if database.file:
                    is_writable = os.access(database.file, os.W_OK)
                else:
                    is_writable = session.scalar(text("SHOW transaction_read_only")) == "off"
                if not is_writable:
                    raise ReadOnlyError
                require_disk_room(database, session)
                return workers_trouble(database, session)
        except StoreError as error:
            return str(error)

    def _broker_trouble(self) -> str | None:
        if self._broker is None:
            return None
        from tierfit_worker.runners.redis_link import broker_trouble

        return broker_trouble(self._broker)
