"""The workloads that `../shared/bench/workloads.py` writes, and how they are timed."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

BENCH = Path(__file__).resolve().parents[2] / "shared" / "bench"


def write_workloads(folder: Path, seed: int, scale: float) -> None:
    options = ["--seed", str(seed), "--scale", str(scale)]
    subprocess.run([sys.executable, BENCH / "workloads.py", folder, *options], check=True)


def read_workloads(
    folder: Path, names: Sequence[str] = ()
) -> Iterator[tuple[str, pd.DataFrame, dict[str, Any]]]:
    """Each workload's name, its table as the peers get it, and its specification."""
    for name, spec in json.loads((folder / "specs.json").read_text()).items():
        if name in names or not names:
            table = pd.read_csv(folder / f"{name}.csv")
            for column in {"g", "s", "a", "b"} & set(table):
                table[column] = table[column].astype(str).astype("category")
            yield name, table, spec


def best_time(work: Callable[[], object]) -> float:
    """The peers' rule: the best of 15 runs, or of as many as start within 4 s."""
    times: list[float] = []
    while len(times) < 15 and sum(times) < 4:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
