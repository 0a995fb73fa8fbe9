"""Times the service: its start with an empty compile cache, and a small fit through REST.

    python benchmarks/service_latency.py [--fits 200]

Celery is timed too where Postgres and Redis are installed.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from tierfit_backend.datasets.example import MODELS, example_csv

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import programs
import servers

TIMED = {"linear": "Test score", "logit": "Passed or not"}


def report(what: str, value: float, unit: str, target: float | None = None) -> None:
    verdict = (
        "" if target is None else f"  target {target:g}: {'met' if value <= target else 'MISSED'}"
    )
    print(f"{what:<52}{value:8.1f} {unit:<2}{verdict}", flush=True)


def fit(service: Any, dataset: dict[str, Any], kind: str) -> None:
    job = service.fit(dataset, MODELS[TIMED[kind]].model_dump(exclude_unset=True))
    if job["status"] != "succeeded":
        sys.exit(f"The fit is {job['status']}: {job['error']}")


def time_cold_start(folder: Path, kind: str, *, until_compiled: bool) -> None:
    """Every time here counts from the start of `tierfit serve`."""
    content, start = example_csv(), time.perf_counter()
    with servers.local_service(folder / "data", cache_dir=folder / "cache") as service:
        page = service.api.get(service.url).text
        report("Empty cache: first page", time.perf_counter() - start, "s", 3)
        if "is compiling" not in page:
            sys.exit("The page does not say that the core is compiling.")
        fit(service, service.upload(content), kind)
        report(f"Empty cache: first {kind} fit", time.perf_counter() - start, "s", 30)
        if until_compiled:
            while service.api.get("/health").json()["compiling"]:
                time.sleep(0.5)
            report("Empty cache: whole core compiled", time.perf_counter() - start, "s")


def time_fits(service: Any, runner: str, count: int, target: float) -> None:
    dataset = service.upload(example_csv())
    for kind in TIMED:
        times = []
        for _ in range(count):
            start = time.perf_counter()
            fit(service, dataset, kind)
            times.append(1000 * (time.perf_counter() - start))
        what = f"{runner}: {kind} fit, {dataset['n_rows']:,} rows"
        report(f"{what}, median", statistics.median(times), "ms", target)
        report(f"{what}, 95th percentile", statistics.quantiles(times, n=20)[-1], "ms", target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", type=int, default=200, help="fits of each kind on each runner")
    count = parser.parse_args().fits
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        time_cold_start(folder / "first", "linear", until_compiled=False)
        time_cold_start(folder, "logit", until_compiled=True)
        with servers.local_service(folder / "data", cache_dir=folder / "cache") as service:
            time_fits(service, "Default", count, 100)
        if not (programs.find("postgres") and programs.find("redis-server")):
            print("Celery is left out: it needs postgres and redis-server.")
            return
        with (
            servers.postgres() as create_database,
            servers.celery_service(create_database(), cache_dir=folder / "cache") as service,
        ):
            time_fits(service, "Celery", count, 200)


if __name__ == "__main__":
    main()
