"""Shows how far long work has come, in a terminal or a notebook."""

import multiprocessing
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from tierfit.errors import InputError

# Is told how much is done, and of how much.
Report: TypeAlias = Callable[[int, int], None]
# A function of one's own; or a bar always, never, or (None) if somebody waits for it.
Progress: TypeAlias = Report | bool | None

_PATIENCE_SECONDS = 1.0
_REDRAW_SECONDS = 0.2
_WITHOUT_TOTAL = "{desc}: {elapsed}"
_WITH_TOTAL = "{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}]"


@contextmanager
def showing_progress(what: str, progress: Progress = None) -> Iterator[Report]:
    """Yield the function that the work tells its progress. Work that tells none shows its time."""
    if callable(progress):
        yield progress
    elif progress not in (None, True, False):
        raise InputError("`progress` is True, False, or a function of the work done and its total.")
    elif progress or (progress is None and is_watched()):
        bar = _Bar(what, delay=0.0 if progress else _PATIENCE_SECONDS)
        bar.start()
        try:
            yield bar.report
        finally:
            bar.finish()
    else:
        yield lambda done, total: None


def is_watched() -> bool:
    """Return whether a person sees this work. Of parallel work they would see a tangle of bars."""
    if multiprocessing.parent_process() or threading.current_thread() != threading.main_thread():
        return False
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return in_notebook or bool(sys.stderr and sys.stderr.isatty())


class _Bar(threading.Thread):
    """A thread draws it, so that the clock runs on during a long step."""

    def __init__(self, what: str, delay: float) -> None:
        super().__init__(name="tierfit-progress", daemon=True)
        self._what = what
        self._delay = delay
        self._began = time.time()
        self._counts: tuple[int, int] | None = None
        self._finished = threading.Event()

    def report(self, done: int, total: int) -> None:
        self._counts = done, total

    def finish(self) -> None:
        self._finished.set()
        self.join()

    def run(self) -> None:
        if self._delay and self._finished.wait(self._delay):
            return
        from tqdm import tqdm

        # Left to itself, tqdm draws nothing in a terminal that does not tell its size.
        columns, lines = shutil.get_terminal_size()
        size = {"ncols": min(columns - 1, 80), "nrows": lines}
        with tqdm(desc=self._what, bar_format=_WITHOUT_TOTAL, leave=False, **size) as bar:
            bar.start_t = self._began
            is_last = False
            while not is_last:
                is_last = self._finished.wait(_REDRAW_SECONDS)
                if self._counts:
                    bar.n, bar.total = self._counts
                    bar.bar_format = _WITH_TOTAL
                bar.refresh()
