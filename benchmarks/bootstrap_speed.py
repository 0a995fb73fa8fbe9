"""Times a bootstrap replicate on one core, against a fresh fit and against lme4's bootMer.

    python benchmarks/bootstrap_speed.py --data DIR [--rscript Rscript]

DIR holds sleepstudy.csv and thai.csv. A replicate's time is that of the whole bootstrap, with its
set-up and intervals, over the number of replicates. Both programs are timed in CPU seconds.
"""

import argparse
import os
import subprocess
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import tierfit
from tierfit.schemas.bootstrap import BootstrapRequest
from tierfit.simulation.bootstrap import bootstrap


class Case(NamedTuple):
    file: str
    formula: str
    options: dict[str, Any]
    r_replicates: int


CASES = {
    "sleepstudy_reml": Case("sleepstudy.csv", "Reaction ~ Days + (1 + Days | Subject)", {}, 100),
    "thai_intercept_laplace": Case(
        "thai.csv",
        "repeated ~ sex + pped + msesc + (1 | school)",
        {"family": "binomial", "method": "laplace"},
        8,
    ),
}
REQUESTS = {
    "default": BootstrapRequest(seed=1),
    "as bootMer": BootstrapRequest(
        seed=1, kind="parametric", interval="percentile", component_interval="percentile"
    ),
}


def seconds(work: Callable[[], object], repeat: int) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeat, timer=time.process_time))


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def one_core(folder: Path, name: str, rscript: str | None) -> None:
    case = CASES[name]
    fit = tierfit.fit(pd.read_csv(folder / case.file), case.formula, **case.options)
    fresh = seconds(partial(tierfit.fit, fit.table, case.formula, **case.options), 30)
    peer = None
    if rscript:
        script, family = Path(__file__).with_suffix(".R"), fit.result.family
        words = [rscript, script, folder / case.file, case.formula, family, case.r_replicates]
        peer = float(subprocess.check_output([str(word) for word in words], text=True))
    print(f"{name}: fit {1e3 * fresh:.2f} ms" + (f", bootMer {1e3 * peer:.1f} ms" if peer else ""))
    for label, request in REQUESTS.items():
        taken = seconds(partial(bootstrap, fit, request), 3) / request.replicates
        line = f"  {label:<11}{1e3 * taken:7.3f} ms, {taken / fresh:.2f} of a fit"
        line += f" (at most 0.5: {verdict(taken <= fresh / 2)})"
        if peer:
            line += f", {peer / taken:,.0f}× bootMer (at least 100: {verdict(peer >= 100 * taken)})"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--rscript", help="an Rscript with lme4")
    arguments = parser.parse_args()
    os.environ["TIERFIT_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for name in CASES:
        one_core(arguments.data, name, arguments.rscript)


if __name__ == "__main__":
    main()
