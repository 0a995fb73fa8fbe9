"""How a fit's time and memory grow with rows, and how long starting takes.

usage: scaling.py [rows] [memory] [start]

Exits with 1 if a target is missed.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import tierfit
from workload_files import best_time, read_workloads
from workloads import write_workloads

Finding = tuple[str, bool]
NESTED = (
    "linear-large",
    "logit-large-agq",
    "linear-3level",
    "logit-3level",
    "logit-slope-agq",
    "ordinal-agq",
    "poisson-slope",
)


def times_at(scale: float) -> dict[str, float]:
    """Return the seconds of each nested workload's fit, on one thread."""
    times = {}
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, TIERFIT_THREADS="1"):
        write_workloads(Path(folder), 3, scale, NESTED)
        for name, table, spec in read_workloads(Path(folder), NESTED):
            work = partial(tierfit.fit, table, **spec)
            work()
            times[name] = best_time(work)
    return times


def rows() -> Iterator[Finding]:
    small, large = times_at(0.3), times_at(3.0)
    for name in NESTED:
        ratio = large[name] / small[name]
        yield f"{name}: ten times the rows take {ratio:.1f}× as long (at most 12)", ratio <= 12


def peak_of_large_fit(shuffled: bool) -> tuple[float, float, float]:
    """The whole process's peak and the table's size in bytes, and the fit's time."""
    rng, n = np.random.default_rng(1), 10_000_000
    columns = {f"x{k}": rng.normal(size=n) for k in range(10)}
    g = rng.integers(200_000, size=n) if shuffled else np.arange(n) // 50
    y = columns["x0"] + rng.normal(size=200_000)[g] + rng.normal(size=n)
    table = pd.DataFrame({**columns, "g": g, "y": y}, copy=False)
    formula = f"y ~ {' + '.join(columns)} + (1 + x0 | g)"
    tierfit.fit(table.head(5000).assign(g=np.arange(5000) % 50), formula)
    start = time.perf_counter()
    assert tierfit.fit(table, formula).result.converged
    elapsed = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit, 8 * table.size, elapsed


def memory() -> Iterator[Finding]:
    for shuffled in (False, True):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            peak, size, elapsed = pool.submit(peak_of_large_fit, shuffled).result()
        order = "shuffled" if shuffled else "sorted"
        text = f"{elapsed:.1f} s, and the process peaks at {peak / size:.2f}× the columns"
        yield f"10 million {order} rows, 10 predictors: {text} (below 3)", peak < 3 * size


def start() -> Iterator[Finding]:
    command = str(Path(sys.executable).with_name("tierfit"))
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"TIERFIT_CACHE_DIR": folder}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        run = partial(subprocess.run, env=environment, check=True, capture_output=True)
        began = time.perf_counter()
        run([sys.executable, "-c", "import tierfit.warmup as w; w.compile_core()"])
        elapsed = time.perf_counter() - began
        yield f"Compiling the whole core takes {elapsed:.0f} s (at most 120)", elapsed <= 120
        data = Path(folder) / "example.csv"
        data.write_bytes(run([command, "example"]).stdout)
        for family, outcome in (("gaussian", "score"), ("binomial", "passed")):
            fit = [command, "fit", data, f"{outcome} ~ ses + (1 | school)", "--family", family]
            elapsed = best_time(partial(run, fit))
            yield f"`tierfit fit`, {family}, takes {elapsed:.2f} s (at most 2)", elapsed <= 2


def main() -> int:
    parts, missed = {part.__name__: part for part in (rows, memory, start)}, False
    for name in sys.argv[1:] or parts:
        for text, met in parts[name]():
            print(text if met else f"{text}  MISSED", flush=True)
            missed |= not met
    return missed


if __name__ == "__main__":
    sys.exit(main())
