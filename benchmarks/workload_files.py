"""How the files that `workloads.py` writes are read and timed, for tierfit and for its peers."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

PEER_GLMM = Path(__file__).with_name("peer_glmm.py")
PEER_R = Path(__file__).with_name("peer_r.R")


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
    """Return the seconds of the best of 15 runs, or of as many as start within 4 s."""
    times: list[float] = []
    while len(times) < 15 and sum(times) < 4:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
