"""Time `tierfit.fit` beside its peers on one thread, and print a Markdown table.

usage: fit_speed.py [--seed N] [--scale X] [--rscript PATH] [WORKLOAD...]

Needs the `glmm` package. With --rscript it also times lme4, glmmTMB and ordinal,
which takes some minutes. Exits with 1 if a target is missed.
"""

import os

# Read when the libraries load.
os.environ.update(
    TIERFIT_THREADS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1"
)

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import tierfit
from workload_files import PEER_GLMM, PEER_R, best_time, read_workloads
from workloads import write_workloads

# Allowed on top of each target, for Python's fixed costs.
ALLOWANCE = 1e-3
EACH, MEAN = 3.0, 10.0
SAME_LIKELIHOOD = 1e-3
# On the others R takes many minutes, and may run out of memory.
QUICK_IN_R = (
    "linear-small",
    "logit-small",
    "logit-slope",
    "logit-3level",
    "ordinal-agq",
    "poisson-slope",
    "logit-crossed",
)


def time_peers(folder: Path, name: str, rscript: str | None) -> list[dict[str, Any]]:
    commands = [[sys.executable, PEER_GLMM]]
    if rscript:
        commands.append([rscript, PEER_R])
    lines = []
    for command in commands:
        lines += subprocess.check_output([*command, folder, name], text=True).splitlines()
    return [json.loads(line) for line in lines]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--rscript", help="R's Rscript, with lme4, glmmTMB, ordinal and jsonlite")
    parser.add_argument(
        "--r-on",
        nargs="*",
        metavar="WORKLOAD",
        default=QUICK_IN_R,
        help="the workloads for the R peers; by default not those that take them many minutes",
    )
    options = parser.parse_args()
    if not find_spec("glmm"):
        parser.error("the `glmm` package is missing: pip install '.[benchmark]'")

    print("| Workload | Rows | tierfit, ms | Peers, ms | Ratio | Log-likelihood above the peer's |")
    print("|---|--:|--:|---|--:|--:|")
    ratios, missed = [], []
    with tempfile.TemporaryDirectory() as directory:
        folder = Path(directory)
        write_workloads(folder, options.seed, options.scale, options.names)
        for name, table, spec in read_workloads(folder, options.names):
            work = partial(tierfit.fit, table, **spec)
            result = work().result
            with_r = name in options.r_on
            peers = time_peers(folder, name, options.rscript if with_r else None)
            seconds = best_time(work)
            row = f"| {name} | {len(table):,} | {seconds * 1e3:,.2f} |"
            if not peers:
                print(f"{row} none | | |", flush=True)
                continue
            fastest = min(peers, key=lambda peer: peer["seconds"])
            gain = result.log_likelihood - fastest["log_likelihood"]
            ratios.append(fastest["seconds"] / seconds)
            slow = seconds > fastest["seconds"] / EACH + ALLOWANCE
            if slow or gain < -SAME_LIKELIHOOD or not result.converged:
                missed.append(name)
            times = "; ".join(f"{peer['peer']} {peer['seconds'] * 1e3:,.1f}" for peer in peers)
            print(f"{row} {times} | {ratios[-1]:.1f} | {gain:.0e} |", flush=True)

    mean = statistics.geometric_mean(ratios)
    print(f"\nGeometric mean of the ratios, with no allowance: {mean:.1f}")
    if mean < MEAN and not options.names:
        missed.append("the geometric mean")
    print(f"Targets missed: {', '.join(missed)}" if missed else "All targets are met.")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
