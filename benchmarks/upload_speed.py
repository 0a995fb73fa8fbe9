"""Times the upload of a large CSV file until it is stored and profiled, and measures its memory.

    python benchmarks/upload_speed.py [--rows 1000000] [--repeats 7] [--postgres] [SHAPE ...]

A fresh server's first time is given apart, since it pays for memory that later uploads reuse.
Memory is the rise of the server's peak over its idle size during the first upload.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from operator import itemgetter
from pathlib import Path
from statistics import median
from typing import NamedTuple

import httpx
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv

from cold_start import report

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import servers


class Upload(NamedTuple):
    seconds: float
    cpu_seconds: float
    memory: int
    slowest_answer: float


def mixed(rng: np.random.Generator, n_rows: int) -> dict[str, np.ndarray]:
    """Two ids, ten measurements, five answers and three texts."""
    rows, words = np.arange(n_rows), np.array(["north", "south", "east", "west"])
    return {
        "school": rows // 500,
        "class": rows // 25,
        **{f"x{k}": rng.normal(size=n_rows).round(4) for k in range(10)},
        **{f"q{k}": rng.integers(1, 6, n_rows) for k in range(5)},
        **{f"t{k}": rng.choice(words, n_rows) for k in range(3)},
    }


def one_digit(rng: np.random.Generator, n_rows: int) -> dict[str, np.ndarray]:
    """The hardest case for memory, since the file is smallest."""
    return {f"q{k}": rng.integers(1, 6, n_rows) for k in range(20)}


def with_gaps(rng: np.random.Generator, n_rows: int) -> dict[str, np.ndarray]:
    """The mixed columns as R writes them: text in quotes, and one value in twenty NA."""
    return {
        name: values
        if name in ("school", "class")
        else np.ma.array(values, mask=rng.random(n_rows) < 0.05)
        for name, values in mixed(rng, n_rows).items()
    }


SHAPES = {shape.__name__: shape for shape in (mixed, one_digit, with_gaps)}


@contextmanager
def idle_service(settings: dict[str, str]) -> Iterator[servers.Service]:
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.local_service(folder, **settings) as service,
    ):
        while service.api.get("/health").json()["compiling"]:
            time.sleep(0.5)
        # A fit is answered once a worker has started, after which the cores are free.
        small = service.upload(b"y,x,t\n1,1,a\n2,3,b\n4,2,a\n3,5,b\n")
        service.fit(small, {"formula": "y ~ x"})
        time.sleep(1)
        yield service


def upload(service: servers.Service, path: Path, *, is_first: bool) -> Upload:
    server = psutil.Process(service.server.pid)
    idle = peak = server.memory_info().rss
    cpu_before = sum(server.cpu_times()[:2])
    other = httpx.Client(base_url=service.url, trust_env=False, timeout=60)

    def send() -> float:
        start = time.perf_counter()
        with path.open("rb") as file:
            service.upload(file)
        return time.perf_counter() - start

    def slowest_answer() -> float:
        waits = [0.0]
        while not sending.done():
            waits.append(other.get("/api/v1/datasets").raise_for_status().elapsed.total_seconds())
            time.sleep(0.1)
        return max(waits)

    with other, ThreadPoolExecutor() as pool:
        sending = pool.submit(send)
        asking = pool.submit(slowest_answer)
        while is_first and not sending.done():
            peak = max(peak, server.memory_info().rss)
            time.sleep(0.005)
        seconds = sending.result()
        cpu_seconds = sum(server.cpu_times()[:2]) - cpu_before
        return Upload(seconds, cpu_seconds, peak - idle, asking.result())


def upload_repeatedly(path: Path, repeats: int, settings: dict[str, str]) -> list[Upload]:
    uploads: list[Upload] = []
    with idle_service(settings) as service:
        for _ in range(repeats):
            uploads.append(upload(service, path, is_first=not uploads))
            time.sleep(0.5)  # SQLite copies its log meanwhile, which would slow the next upload.
    return uploads


def measure(columns: Callable, n_rows: int, repeats: int, folder: Path, settings: Callable) -> None:
    best = {}
    for size in (n_rows // 10, n_rows):
        path = folder / "table.csv"
        quoting = "needed" if columns is with_gaps else "none"
        options = pyarrow.csv.WriteOptions(quoting_style=quoting, null_string="NA")
        pyarrow.csv.write_csv(pa.table(columns(np.random.default_rng(1), size)), path, options)
        uploads = upload_repeatedly(path, repeats, settings())
        seconds = [run.seconds for run in uploads]
        best[size] = min(seconds)
    n_bytes = path.stat().st_size
    print(f"{columns.__name__}: {n_rows:,} rows, 20 columns, {n_bytes / 1e6:.0f} MB")
    for name, chosen in (("first", itemgetter(0)), ("median", median), ("best", min)):
        report(f"  Upload, {name}", 1000 * chosen(seconds), "ms")
    report("  Server's CPU time, best", 1000 * min(run.cpu_seconds for run in uploads), "ms")
    report("  Peak memory over the file", uploads[0].memory / n_bytes, "×", 4)
    report("  Time for ten times the rows", best[n_rows] / best[n_rows // 10], "×", 12)
    slowest = max(run.slowest_answer for run in uploads)
    report("  Slowest other request meanwhile", 1000 * slowest, "ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--postgres", action="store_true", help="instead of SQLite")
    parser.add_argument("shapes", nargs="*", help=f"of {', '.join(SHAPES)}; left out: all")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.postgres() if arguments.postgres else nullcontext() as create_database,
    ):

        def settings() -> dict[str, str]:
            return {"database_url": create_database()} if create_database else {}

        for name in arguments.shapes or SHAPES:
            measure(SHAPES[name], arguments.rows, arguments.repeats, Path(folder), settings)


if __name__ == "__main__":
    main()
