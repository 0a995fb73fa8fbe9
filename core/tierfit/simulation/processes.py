"""Shares chunks of work among processes. Most of a small fit's time is Python's, so threads would
not help."""

import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, TypeVar

from tierfit.errors import InputError

Task = TypeVar("Task")
Done = TypeVar("Done")

_MOST_WORKERS = 256
_MOST_ON_WINDOWS = 60  # all that it can wait for

# What a worker process does with each task.
_work: Callable[[Any], Any]


@contextmanager
def sharing_work(
    work: Callable[[Task], Done], workers: int
) -> Iterator[Callable[[Iterable[Task]], Iterable[Done]]]:
    """Yield a function that maps `work` over tasks, in order. Each process is sent `work` once."""
    if not isinstance(workers, Integral) or not 1 <= int(workers) <= _MOST_WORKERS:
        raise InputError(f"`workers` must be a whole number from 1 to {_MOST_WORKERS}.")
    if workers == 1:
        yield lambda tasks: map(work, tasks)
        return
    # Unlike the standard library's, loky's processes do not run the user's script again.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(
        min(workers, _MOST_ON_WINDOWS) if sys.platform == "win32" else workers,
        initializer=_start_worker,
        initargs=(work,),
        env={"TIERFIT_THREADS": "1"},
    )

    def run(tasks: Iterable[Task]) -> Iterator[Done]:
        # An interrupted `pool.map` cancels its futures, and loky then fails to end the workers.
        futures = deque(pool.submit(_do, task) for task in tasks)
        while futures:
            yield futures.popleft().result()

    try:
        yield run
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    # Ctrl-C reaches every process. The caller ends the workers, which then print no tracebacks.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _work = work


def _do(task: Any) -> Any:
    return _work(task)
