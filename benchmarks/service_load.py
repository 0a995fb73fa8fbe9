"""Times the service with 50 clients beside a study.

    python benchmarks/service_load.py [--clients 50] [--seconds 20] [--pause 0] [--runner celery]

It starts its own service on loopback, with Postgres and Redis for Celery.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import psutil

from cold_start import report
from tierfit_backend.datasets.example import example_csv

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import lab
import servers

LOGIT = {"formula": "passed ~ ses + (1 | school)", "family": "binomial"}
STUDY = {"generator": {"kind": "bassiri"}, "seed": 1}


@contextmanager
def started(runner: str, **settings: Any) -> Iterator[Any]:
    with ExitStack() as stack:
        if runner == "celery":
            database_url = stack.enter_context(servers.postgres())()
            yield stack.enter_context(servers.celery_service(database_url, **settings))
        else:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            yield stack.enter_context(servers.local_service(folder, **settings))


def time_fit(service: Any, dataset: dict[str, Any]) -> float:
    start = time.perf_counter()
    job = service.fit(dataset, LOGIT)
    if job["status"] != "succeeded":
        sys.exit(f"The fit is {job['status']}: {job['error']}")
    return time.perf_counter() - start


def time_clients(runner: str, options: argparse.Namespace) -> None:
    # With login, as on a lab server. One account stands for all, so its rate is not limited.
    with started(runner, login=True, requests_per_minute=10**9) as service:
        admin = lab.first_admin(service)
        # Each client has a token of its own to be looked up.
        tokens = [lab.new_token(admin) for _ in range(options.clients + 1)]
        service.api.headers["Authorization"] = f"Bearer {tokens.pop()}"
        dataset = service.upload(example_csv())
        fit = service.fit(dataset, LOGIT)
        study = service.queue("/studies", STUDY | {"replicates": 100_000})
        servers.eventually(lambda: service.job(study)["progress"] > 0)
        paths = [f"/fits/{fit['id']}", f"/studies/{study['id']}", "/datasets", "/studies"]
        address, end = service.api.base_url, time.monotonic() + options.seconds

        def read(client: int) -> list[tuple[float, int]]:
            answers, turns = [], islice(cycle(paths), client, None)
            headers = {"Authorization": f"Bearer {tokens[client]}"}
            time.sleep(options.pause * client / options.clients)
            # The standard library's client takes least of the processors from the service.
            with closing(HTTPConnection(address.host, address.port, timeout=60)) as connection:
                while time.monotonic() < end:
                    start = time.perf_counter()
                    connection.request("GET", f"/api/v1{next(turns)}", headers=headers)
                    with connection.getresponse() as answer:
                        answer.read()
                    answers.append((1000 * (time.perf_counter() - start), answer.status))
                    time.sleep(options.pause)
            return answers

        fits, server = [], psutil.Process(service.server.pid)
        before, own_before = sum(server.cpu_times()[:2]), time.process_time()
        progress = service.job(study)["progress"]
        with ThreadPoolExecutor(options.clients) as pool:
            reading = pool.map(read, range(options.clients))
            while time.monotonic() < end:
                fits.append(time_fit(service, dataset))
                time.sleep(0.5)
            times, statuses = zip(*(answer for each in reading for answer in each), strict=True)
        spent = sum(server.cpu_times()[:2]) - before
        own, after = time.process_time() - own_before, service.job(study)
        if after["status"] != "running" or after["progress"] <= progress:
            sys.exit("The study did not run throughout.")
        service.api.post(f"/jobs/{study['id']}/cancel")
    what = f"{runner}: {options.clients} clients"
    report(f"{what}, reads a second", len(times) / options.seconds, "")
    report(f"{what}, answers other than 200", sum(each != 200 for each in statuses), "", 0)
    report(f"{what}, server's CPU time a read", 1000 * spent / len(times), "ms")
    report(f"{what}, clients' CPU time a read", 1000 * own / len(times), "ms")
    report(f"{what}, study's progress meanwhile", 100 * (after["progress"] - progress), "%")
    report(f"{what}, read, median", statistics.median(times), "ms")
    report(f"{what}, read, 95th percentile", statistics.quantiles(times, n=20)[-1], "ms", 200)
    report(f"{what}, slowest of {len(fits)} small fits", max(fits), "s", 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runner", choices=["default", "celery"], help="left out: both")
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=20, help="for which the clients read")
    parser.add_argument("--pause", type=float, default=0, help="seconds between a client's reads")
    options = parser.parse_args()
    for runner in [options.runner] if options.runner else ["default", "celery"]:
        time_clients(runner, options)


if __name__ == "__main__":
    main()
