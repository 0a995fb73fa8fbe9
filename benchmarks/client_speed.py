"""Times what the Python and R clients add to a bare REST call, and `to_frame()` of many rows.

    python benchmarks/client_speed.py [--repeats 40] [--rows 1000000]

The server has a login. Bare calls and the client's take turns, and each figure is a median.
It exits with 1 if a client adds 100 ms or more, or if `to_frame()` takes that long.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path

import httpx
import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import lab
import programs
import servers
import tierfit
from every_interface.timing import seconds_of, settle
from tierfit_backend.datasets.example import example_csv

ROOT = Path(__file__).parents[1]
TARGET_SECONDS = 0.1
FORMULA = "score ~ ses + sex + (1 + ses | school)"


def medians(works: dict[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    for work in works.values():
        work()
    rounds = [[seconds_of(work) for work in works.values()] for _ in range(repeats)]
    return dict(zip(works, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def from_python(url: str, token: str, file: Path, repeats: int) -> dict[str, float]:
    table, numbers = pd.read_csv(file), count()
    server = tierfit.connect(url, token)
    api = httpx.Client(base_url=f"{url}/api/v1", headers={"Authorization": f"Bearer {token}"})

    def bare_upload() -> str:
        return api.post("/datasets", files={"file": file.read_bytes()}).json()["id"]

    def bare_fit(dataset_id: str) -> None:
        body = {"dataset_id": dataset_id, "spec": {"formula": FORMULA}}
        assert api.post("/fits?wait=60", json=body, timeout=90).json()["status"] == "succeeded"

    uploaded = bare_upload()
    works = {
        "bare": lambda: bare_fit(uploaded),
        "client": lambda: server.fit(table, FORMULA),
        "bare_with_upload": lambda: bare_fit(bare_upload()),
        "client_with_upload": lambda: server.fit(table.assign(run=next(numbers)), FORMULA),
    }
    return medians(works, repeats)


def from_r(url: str, token: str, file: Path, repeats: int) -> dict[str, float]:
    rscript, library = Path(programs.find("Rscript")), file.parent
    install = [rscript.with_name("R"), "CMD", "INSTALL", "-l", library, ROOT / "clients/r"]
    subprocess.run(install, check=True, capture_output=True)
    env = os.environ | {"TIERFIT_URL": url, "TIERFIT_TOKEN": token, "R_LIBS": str(library)}
    script = [rscript, ROOT / "benchmarks/client_speed.R", file, FORMULA, str(repeats)]
    return json.loads(subprocess.check_output(script, env=env))


def frame_seconds(n_rows: int) -> dict[str, float]:
    random = np.random.default_rng(0)
    group, x = np.arange(n_rows) // 50, random.normal(size=n_rows)
    y = x + random.normal(size=group[-1] + 1)[group] + random.normal(size=n_rows)
    table = pd.DataFrame({"y": y, "x": x, "g": group}, index=random.permutation(n_rows))
    fit = tierfit.fit(table, "y ~ x + (1 | g)")
    table.loc[random.random(n_rows) < 0.1, "x"] = np.nan
    results = {
        "predictions": fit.predict(),
        "predictions, a tenth of them missing": fit.predict(table),
        "residuals": fit.residuals(),
    }
    return medians({name: result.to_frame for name, result in results.items()}, 7)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=40)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    waits = []
    print("| Client | Table | Bare call, ms | Client, ms | Added, ms |\n|---|---|--:|--:|--:|")
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.local_service(Path(folder) / "data", login=True) as service,
    ):
        token = lab.new_token(lab.first_admin(service))
        file = Path(folder) / "schools.csv"
        file.write_bytes(example_csv())
        settle()
        for client, measure in (("Python", from_python), ("R", from_r)):
            seconds = measure(service.url, token, file, options.repeats)
            for table, suffix in (("on the server", ""), ("new", "_with_upload")):
                bare, own = seconds[f"bare{suffix}"], seconds[f"client{suffix}"]
                waits.append(own - bare)
                figures = " | ".join(f"{1000 * value:.0f}" for value in (bare, own, own - bare))
                print(f"| {client} | {table} | {figures} |")
    print(f"\n| `to_frame()` of {options.rows:,} | ms |\n|---|--:|")
    for name, seconds in frame_seconds(options.rows).items():
        waits.append(seconds)
        print(f"| {name} | {1000 * seconds:.0f} |")
    sys.exit(max(waits) >= TARGET_SECONDS)


if __name__ == "__main__":
    main()
