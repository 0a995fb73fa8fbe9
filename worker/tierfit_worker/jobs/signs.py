"""What a worker process shows its parent: that it is alive, and which jobs it computes.

They go through a small file, which serves Celery's processes as well as the server's own.
"""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock, Thread

from pydantic import BaseModel, ValidationError

from tierfit_worker.store.tables import Job

_BEAT_SECONDS = 0.4
# Always the same, so that writing needs no room on a disk that has filled since.
_FILE_BYTES = 1024


def worker_name(pid: int) -> str:
    """Return the name under which a process of this machine holds jobs."""
    return f"{socket.gethostname()}:{pid}"


class State(BaseModel):
    """`attempts` is by job id. `trouble` is why it cannot take a job or store a result."""

    name: str
    beats: int = 0
    attempts: dict[str, int] = {}
    trouble: str | None = None


class Signs:
    """This process's state, which it keeps in a file of `folder` if one is given."""

    def __init__(self, folder: Path | None = None, name: str | None = None) -> None:
        self.state = State(name=name or worker_name(os.getpid()))
        self._lock = Lock()
        self._file = folder / str(os.getpid()) if folder else None
        if folder:
            Thread(target=self._keep_beating, daemon=True).start()

    @contextmanager
    def computing(self, job: Job) -> Iterator[None]:
        """Show that this process computes the job, for as long as the block lasts."""
        with self._changing() as state:
            state.attempts[job.id] = job.attempt
        try:
            yield
        finally:
            with self._changing() as state:
                state.attempts.pop(job.id, None)

    def report(self, trouble: str | None) -> None:
        """Show why this process cannot work, or with None that it can."""
        with self._changing() as state:
            state.trouble = trouble

    def _keep_beating(self) -> None:
        while True:
            with self._changing() as state:
                state.beats += 1
            time.sleep(_BEAT_SECONDS)

    @contextmanager
    def _changing(self) -> Iterator[State]:
        with self._lock:
            yield self.state
            if self._file:
                _overwrite(self._file, self.state.model_dump_json().encode().ljust(_FILE_BYTES))


def _overwrite(file: Path, content: bytes) -> None:
    """It is opened each time, because temporary files may be cleared while tierfit runs."""
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, exist_ok=True)
        with file.open("r+b" if file.exists() else "xb") as opened:
            opened.write(content)


def read_signs(folder: Path) -> dict[int, State]:
    """Return the state of each process by its id, but for one that is just being written."""
    states = {}
    for file in folder.glob("*"):
        with suppress(OSError, ValidationError):
            states[int(file.name)] = State.model_validate_json(file.read_bytes())
    return states
