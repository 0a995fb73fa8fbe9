"""Times how soon a cancel frees the only worker, for jobs that run long between checkpoints.

    python benchmarks/cancel_speed.py [--runner default|celery]

The time runs from the cancel until a small fit, queued behind the job, has started.
It exits with 1 if one takes more than five seconds.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import servers

TARGET_SECONDS = 5


def slow_jobs() -> Iterator[tuple[str, pd.DataFrame, dict]]:
    random = np.random.default_rng(0)

    def table(n_rows: int, **counts: int) -> pd.DataFrame:
        codes = {name: random.integers(0, count, n_rows) for name, count in counts.items()}
        return pd.DataFrame(codes).assign(x=random.normal(size=n_rows))

    multinomial = {"formula": "y ~ x + (1 | g)", "family": "multinomial"}
    yield "30 categories", table(3000, y=30, g=100), multinomial
    crossed = table(200_000, y=2, g=12_000, h=11_900)
    yield "12,000 crossed effects", crossed, {"formula": "x ~ y + (1 | g) + (1 | h)"}
    logit = {"formula": "y ~ x + (1 | g) + (1 | h)", "family": "binomial"}
    yield "the same as a logit", crossed, logit
    wide = {"formula": "y ~ factor(f) + (1 | g)", "family": "poisson"}
    yield "1,000 fixed columns", table(200_000, y=5, f=990, g=500), wide


def seconds_to_free(service: servers.Service, table: pd.DataFrame, spec: dict) -> float:
    dataset = service.upload(table.to_csv(index=False).encode())
    small = service.upload(table.head(200).to_csv(index=False).encode())
    job = service.fit(dataset, spec, wait=0)
    servers.eventually(lambda: service.read(job)["status"] == "running")
    waiting = service.fit(small, {"formula": "x ~ 1"}, wait=0)
    time.sleep(5)  # until it is deep in compiled code
    cancelled_at = datetime.now(UTC)
    assert service.api.post(f"/jobs/{job['id']}/cancel").json()["status"] == "cancelled"
    started_at = datetime.fromisoformat(service.read(waiting, wait=300)["started_at"])
    return (started_at - cancelled_at).total_seconds()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runner", choices=["default", "celery"], help="left out: both")
    chosen, times = parser.parse_args().runner, []
    for runner in [chosen] if chosen else ["default", "celery"]:
        with ExitStack() as stack:
            if runner == "celery":
                start = servers.celery_service(stack.enter_context(servers.postgres())(), workers=1)
            else:
                folder = stack.enter_context(tempfile.TemporaryDirectory())
                start = servers.local_service(folder, workers=1)
            service = stack.enter_context(start)
            for name, table, spec in slow_jobs():
                times.append(seconds_to_free(service, table, spec))
                print(f"{runner}, {name}: {times[-1]:.1f} s", flush=True)
    sys.exit(max(times) > TARGET_SECONDS)


if __name__ == "__main__":
    main()
