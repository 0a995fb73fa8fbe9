"""Watches the worker processes from their parent, and ends one that will not stop or is frozen.

Its runner then replaces it. A process cannot be relied on to do this itself: compiled code may run
for minutes without a checkpoint, and a frozen one holds its locks on the database.
"""

import logging
import os
import secrets
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import psutil

from tierfit_worker.jobs import lifecycle
from tierfit_worker.jobs.signs import State, read_signs, worker_name
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database
from tierfit_worker.store.faults import StoreError
from tierfit_worker.store.pulses import end_pulse, record_pulse

logger = logging.getLogger(__name__)

# Time is counted in looks, so that a laptop's sleep is not taken for its workers' silence.
_LOOK_SECONDS = 0.4
_LOOKS_TO_STOP = 4
_LEAST_SILENCE_SECONDS = 10
_MOST_PULSE_SECONDS = 5


class Supervisor:
    """Watches the workers of one parent process, which show their `Signs` in its `folder`."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._database = database
        self._name = f"{worker_name(os.getpid())}:{secrets.token_hex(4)}"
        self._temporary = TemporaryDirectory(prefix="tierfit-", ignore_cleanup_errors=True)
        self.folder = Path(self._temporary.name)
        self._patience = max(settings.lease_seconds, _LEAST_SILENCE_SECONDS) / _LOOK_SECONDS
        self._pulse_seconds = min(max(settings.lease_seconds / 3, 2), _MOST_PULSE_SECONDS)
        self._stopping = Event()
        self._states: dict[int, State] = {}
        self._silent_looks: Counter[int] = Counter()
        self._unwanted_looks: Counter[tuple[str, int]] = Counter()
        self._pulsed_at, self._pulsed_trouble = time.time(), ""

    def start(self) -> None:
        """Begin to watch in the background."""
        with suppress(StoreError):  # it covers the time that the workers take to start
            self._pulse(None)
        # The first never touches the database, which a frozen worker may have locked.
        for look in (self._end_frozen_workers, self._end_unwanted_work, self._renew_pulse):
            Thread(target=self._repeat, args=[look], daemon=True).start()

    def stop(self) -> None:
        """End the workers. Their jobs are queued again, and it counts against none."""
        self._stopping.set()
        states = read_signs(self.folder)
        for pid in states:
            _kill(pid)
        with suppress(StoreError):  # or else the leases and the pulse run out
            for state in states.values():
                lifecycle.hand_back(self._database, worker=state.name)
            end_pulse(self._database, self._name)
        self._temporary.cleanup()

    def _repeat(self, look: Callable[[], None]) -> None:
        while not self._stopping.wait(_LOOK_SECONDS):
            try:
                look()
            except StoreError:
                pass  # the sweep reports it
            except Exception:
                logger.exception("The workers could not be checked")

    def _end_frozen_workers(self) -> None:
        earlier = self._states
        states = read_signs(self.folder)
        for pid in [pid for pid in states if not _child(pid)]:
            del states[pid]
            (self.folder / str(pid)).unlink(missing_ok=True)
        silent = [p for p in states if p in earlier and states[p].beats == earlier[p].beats]
        self._silent_looks = Counter({pid: self._silent_looks[pid] + 1 for pid in silent})
        self._states = states
        for pid, looks in self._silent_looks.items():
            if looks > self._patience:
                logger.warning("A worker is frozen; ending it")
                _kill(pid)

    def _end_unwanted_work(self) -> None:
        """A job that was cancelled, deleted or stopped at a limit is given a moment to notice."""
        states = read_signs(self.folder)
        running = {attempt: pid for pid in states for attempt in states[pid].attempts.items()}
        unwanted = lifecycle.in_vain(self._database, set(running)) if running else set()
        self._unwanted_looks = Counter({key: self._unwanted_looks[key] + 1 for key in unwanted})
        for attempt, looks in self._unwanted_looks.items():
            if looks == _LOOKS_TO_STOP:
                pid = running[attempt]
                # First, or the death would count against a job that it runs beside this one.
                with suppress(StoreError):
                    lifecycle.hand_back(self._database, worker=states[pid].name)
                _kill(pid)

    def _renew_pulse(self) -> None:
        recent = self._pulse_seconds / _LOOK_SECONDS
        alive = [state for pid, state in self._states.items() if self._silent_looks[pid] < recent]
        trouble = next((state.trouble for state in alive if state.trouble), None)
        is_due = abs(time.time() - self._pulsed_at) > self._pulse_seconds
        if alive and (is_due or (trouble or "") != self._pulsed_trouble):
            self._pulse(trouble)

    def _pulse(self, trouble: str | None) -> None:
        record_pulse(self._database, self._name, 3 * self._pulse_seconds, trouble)
        self._pulsed_at, self._pulsed_trouble = time.time(), trouble or ""


def _child(pid: int) -> psutil.Process | None:
    """The id of a worker that has ended may by now be another program's."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.ppid() == os.getpid() and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None


def _kill(pid: int) -> None:
    if process := _child(pid):
        with suppress(psutil.Error):
            process.kill()
