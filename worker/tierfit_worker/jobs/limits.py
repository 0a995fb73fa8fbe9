"""The time and memory that one running job may take."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
import pyarrow as pa

from tierfit_worker.settings import MEGABYTE, Settings

# Threads' stacks, BLAS buffers and allocators' arenas are reserved, but hardly used.
_RESERVED_MB = 1024 + 64 * (os.cpu_count() or 1)


def memory_limit_mb(settings: Settings) -> int:
    """Return one job's limit: the setting, or half the machine's memory."""
    return settings.job_memory_mb or psutil.virtual_memory().total // 2 // MEGABYTE


def out_of_memory(settings: Settings) -> str:
    """Return the message for a job that went past the memory limit."""
    return (
        f"The job was stopped at the memory limit of {memory_limit_mb(settings):,} MB. "
        "Try a smaller model or data set, or raise TIERFIT_JOB_MEMORY_MB."
    )


@contextmanager
def memory_ceiling(settings: Settings) -> Iterator[None]:
    """Linux refuses an allocation that is well past the limit, before `Allowance` could see it.

    The ceiling is the process's. A job that runs within another's block has its own room, and
    what it leaves behind does not count against the other. Other systems enforce no such limit.
    """
    if sys.platform != "linux":
        yield
        return
    pa.allocate_buffer(1)  # Arrow reserves a gigabyte at its first use
    process = psutil.Process()
    outer, hard = process.rlimit(psutil.RLIMIT_DATA)
    before = process.memory_info().data

    def allow(size: int) -> None:
        within = size if hard == psutil.RLIM_INFINITY else min(size, hard)
        process.rlimit(psutil.RLIMIT_DATA, (within, hard))

    allow(before + (memory_limit_mb(settings) + _RESERVED_MB) * MEGABYTE)
    try:
        yield
    finally:
        kept = 0 if outer == psutil.RLIM_INFINITY else process.memory_info().data - before
        allow(outer + max(kept, 0))


class Allowance:
    """A job's time and memory from now on. Its memory is what its process grows by."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._seconds = settings.job_seconds
        self._megabytes = memory_limit_mb(settings)
        self._started = time.monotonic()
        self._process = psutil.Process()
        self._before = self._seen = self._resident()

    def overrun(self, *, shared: bool) -> str | None:
        """Return why the job must stop, or None. Growth is excused while a fit runs beside it."""
        earlier = self._seen
        self._seen = self._resident()
        if shared:
            self._before += self._seen - earlier
        if self._seen - self._before > self._megabytes * MEGABYTE:
            return out_of_memory(self._settings)
        if time.monotonic() - self._started > self._seconds:
            return (
                f"The job was stopped at the time limit of {self._seconds:g} seconds. "
                "Try a simpler model or fewer quadrature points, or raise TIERFIT_JOB_SECONDS."
            )
        return None

    def _resident(self) -> int:
        return self._process.memory_info().rss
