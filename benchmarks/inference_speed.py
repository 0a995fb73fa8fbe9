"""Times Kenward–Roger, CR2 and profile intervals against the fit, and against R.

    python benchmarks/inference_speed.py [--large CSV] [--hsb82 CSV] [--rscript Rscript]

Each part runs if its file is given. R takes minutes, and is left out without --rscript.
"""

import argparse
import subprocess
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

import tierfit
from tierfit.inference.fixed.cluster_robust import cluster_robust
from tierfit.inference.fixed.kenward_roger import kenward_roger
from tierfit.inference.profile.intervals import profile_intervals
from tierfit.schemas.coefficient_tests import ClusterRobustRequest, KenwardRogerRequest
from tierfit.schemas.likelihood_inference import ProfileRequest

LARGE = "y ~ x*w + (1 + x | g) + c0 + c1 + c2 + c3 + c4 + c5"
HSB82 = "mAch ~ cses*meanses + cses*sector + (1 + cses | school)"
KENWARD_ROGER = partial(kenward_roger, request=KenwardRogerRequest())
CR2 = partial(cluster_robust, request=ClusterRobustRequest())
PROFILE = partial(profile_intervals, request=ProfileRequest())


def seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=9))


def megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def against_the_fit(path: Path) -> None:
    table = pd.read_csv(path)
    variants = {
        "as it is": table,
        "a quarter of the rows": table.iloc[: len(table) // 4],
        "in 20 groups": table.assign(g=table.g % 20),
    }
    for label, rows in variants.items():
        fit, fitting = tierfit.fit(rows, LARGE), seconds(partial(tierfit.fit, rows, LARGE))
        print(f"{path.stem}, {label}: fit {1e3 * fitting:.0f} ms")
        for name, analysis in (("Kenward–Roger", KENWARD_ROGER), ("CR2", CR2)):
            taken, peak = seconds(partial(analysis, fit)), megabytes(partial(analysis, fit))
            print(
                f"  {name:<14}{1e3 * taken:7.0f} ms{peak:6.0f} MB{taken / fitting:6.1f}× the fit"
                f"  at most 10×: {verdict(taken <= 10 * fitting)}",
                flush=True,
            )


def against_r(path: Path, rscript: str | None) -> None:
    fit = tierfit.fit(path, HSB82)
    ours = {"Kenward–Roger": KENWARD_ROGER, "Profile": PROFILE}
    peers: list[float] = []
    if rscript:
        command = [rscript, str(Path(__file__).with_suffix(".R")), str(path), HSB82]
        peers = [float(word) for word in subprocess.check_output(command, text=True).split()]
    print(path.stem)
    for index, (name, analysis) in enumerate(ours.items()):
        taken = seconds(partial(analysis, fit))
        line = f"  {name:<14}{1e3 * taken:7.1f} ms"
        if peers:
            ratio = peers[index] / taken
            line += f"  R {peers[index]:.1f} s, {ratio:,.0f}×  at least 20×: {verdict(ratio >= 20)}"
        print(line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=Path, help="the linear-large workload")
    parser.add_argument("--hsb82", type=Path, help="the High School and Beyond data")
    parser.add_argument("--rscript", help="an Rscript with lme4 and pbkrtest")
    arguments = parser.parse_args()
    if not (arguments.large or arguments.hsb82):
        parser.error("give --large, --hsb82 or both")
    if arguments.large:
        against_the_fit(arguments.large)
    if arguments.hsb82:
        against_r(arguments.hsb82, arguments.rscript)


if __name__ == "__main__":
    main()
