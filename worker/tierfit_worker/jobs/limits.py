"""The time and memory that one running job may take."""

import time

import psutil

from tierfit_worker.settings import Settings

_MEGABYTE = 1 << 20


class Allowance:
    """Counts from its making. A job's memory is what its process has grown by since."""

    def __init__(self, settings: Settings) -> None:
        self._seconds, self._started = settings.job_seconds, time.monotonic()
        self._megabytes = settings.job_memory_mb or psutil.virtual_memory().total // 2 // _MEGABYTE
        self._process = psutil.Process()
        self._before = self._seen = self._resident()

    def overrun(self, *, shared: bool) -> str | None:
        """Why the job must stop, if it must. Growth is excused while the process is `shared`."""
        earlier, self._seen = self._seen, self._resident()
        if shared:
            self._before += self._seen - earlier
        if self._seen - self._before > self._megabytes * _MEGABYTE:
            return (
                f"The job was stopped at the memory limit of {self._megabytes:,} MB. "
                "Try a smaller model or data set, or raise TIERFIT_JOB_MEMORY_MB."
            )
        if time.monotonic() - self._started > self._seconds:
            return (
                f"The job was stopped at the time limit of {self._seconds:g} seconds. "
                "Try a simpler model or fewer quadrature points, or raise TIERFIT_JOB_SECONDS."
            )
        return None

    def _resident(self) -> int:
        return self._process.memory_info().rss
