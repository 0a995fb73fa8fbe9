"""What a running fit may use and when it must stop: threads and checkpoints."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, TypeVar

from tierfit.errors import InputError

Item = TypeVar("Item")
Value = TypeVar("Value")

_checkpoint: ContextVar[Callable[[], None] | None] = ContextVar("checkpoint", default=None)
_fuse = ContextVar("fuse", default=True)


@contextmanager
def interruptible(check: Callable[[], None]) -> Iterator[None]:
    """Call `check` often during fits in this block, from any thread. It stops one by raising."""
    token = _checkpoint.set(check)
    try:
        yield
    finally:
        _checkpoint.reset(token)


def checkpoint() -> None:
    """Let the caller of `interruptible` stop the work."""
    if check := _checkpoint.get():
        check()


@contextmanager
def compiling_less() -> Iterator[None]:
    """For a first fit on an empty cache: half the wait, and a millisecond more for the fit.

    Python then calls an evaluation's kernels one by one. Usually their whole sequence is compiled
    too, and so is the search of a small model.
    """
    token = _fuse.set(False)
    try:
        yield
    finally:
        _fuse.reset(token)


def may_fuse() -> bool:
    """Return False within `compiling_less`."""
    return _fuse.get()


def thread_count() -> int:
    """The threads of one fit: `TIERFIT_THREADS`, or the processors available, up to eight."""
    setting = os.environ.get("TIERFIT_THREADS")
    if not setting:
        usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
        return min(8, len(usable) if usable else os.cpu_count() or 1)
    if not setting.isdecimal() or int(setting) < 1:
        raise InputError(f"TIERFIT_THREADS must be a whole number from 1 up, not {setting!r}.")
    return int(setting)


def in_parallel(work: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
    """`work` applied to each item, in the items' order.

    The values, or else the first item's failure, do not depend on the number of threads.
    """
    threads = min(thread_count(), len(items)) if len(items) > 1 else 1
    if threads == 1:
        return [work(item) for item in items]
    waiting, done = iter(range(len(items))), {}
    failures: dict[int, BaseException] = {}

    def drain() -> None:
        for index in waiting:
            try:
                done[index] = work(items[index])
            except BaseException as failure:
                failures[index] = failure
                deque(waiting, 0)  # leaves nothing for any thread to start

    def assist(turn: Lock) -> None:
        if turn.acquire(blocking=False):
            drain()
            turn.release()

    # Futures would take several times as long as these locks, and a search waits many times.
    turns = [Lock() for _ in range(threads - 1)]
    for turn in turns:
        _helpers(os.getpid(), thread_count() - 1).put(partial(copy_context().run, assist, turn))
    drain()
    for turn in turns:
        turn.acquire()  # waits for a helper that has begun, and keeps out one that has not
    if failures:
        raise failures[min(failures)]
    return [done[index] for index in range(len(items))]


@cache
def _helpers(process: int, count: int) -> SimpleQueue[Callable[[], None]]:
    """The queue of so many threads. Each process has its own: threads do not survive a fork."""
    tasks: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            tasks.get()()

    for _ in range(count):
        Thread(target=serve, name="tierfit", daemon=True).start()
    return tasks


class _SerialBlas:
    """Holds BLAS to one thread while any fit runs: its own threads change the rounding."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._users = 0
        self._usual: list[tuple[Any, int]] = []

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                counts = ((library, library.get_num_threads()) for library in _blas_libraries())
                self._usual = [(library, threads) for library, threads in counts if threads != 1]
                for library, _ in self._usual:
                    library.set_num_threads(1)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                for library, threads in self._usual:
                    library.set_num_threads(threads)


@cache
def _blas_libraries() -> list:
    import scipy.linalg  # noqa: F401  # SciPy's own BLAS must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


serial_blas = _SerialBlas()


@contextmanager
def repeatable_arithmetic() -> Iterator[None]:
    """For an analysis: BLAS on one thread, and no warning where a trial value overflows."""
    import numpy as np

    with serial_blas, np.errstate(all="ignore"):
        yield
