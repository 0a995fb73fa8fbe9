"""How a cell is timed, and when it is marked."""

import statistics
import time
from collections.abc import Callable

import psutil

# Makes what it needs, untimed, and gives the seconds of the work. None where it is not offered.
Run = Callable[[], float | None]

MOST_RUNS, PATIENCE = 5, 0.7
LEAST_MARKED_SECONDS = 0.1
# Sorting, caches and a step more of a search make ten times the rows cost more than ten times.
MOST_GROWTH = 20


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def settle() -> None:
    """Wait until the servers have loaded what they load in the background."""
    children = psutil.Process().children(recursive=True)

    def spent() -> float:
        return sum(sum(child.cpu_times()[:2]) for child in children if child.is_running())

    for _ in range(60):
        before = spent()
        time.sleep(0.5)
        if spent() - before < 0.05:
            return


def typical(run: Run) -> float | None:
    """The median, since the best run would hide a cost that only some requests pay."""
    times, start = [], time.perf_counter()
    while len(times) < MOST_RUNS and time.perf_counter() - start < PATIENCE:
        if (seconds := run()) is None:
            return None
        times.append(seconds)
    return statistics.median_low(times)


def grows_too_fast(seconds: float, on_a_tenth: float) -> bool:
    return seconds > max(LEAST_MARKED_SECONDS, MOST_GROWTH * on_a_tenth)
