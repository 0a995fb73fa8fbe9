"""How often each bootstrap interval covers the truth with ten groups, as Markdown tables.

    python benchmarks/bootstrap_coverage.py --store DIR [--designs wang skewed] [--kinds residual]
        [--data-sets 2000] [--first 0] [--replicates 399] [--workers 2] [--components]

Each data set has fresh groups and predictors, and depends only on its number. Finished ones are
kept in the store, so a run resumes, and ranges that were run apart are reported together.
"""

import argparse
import json
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd
from numpy.random import Generator

import tierfit
from tierfit.arrays import Floats
from tierfit.inference.variances.components import variance_components
from tierfit.model.spec import FamilyName
from tierfit.schemas.bootstrap import BootstrapRequest, Kind
from tierfit.simulation.bootstrap import bootstrap
from tierfit.simulation.seeds import generator

GROUPS, SIZE, SEED = 10, 50, 2017
FORMULA = "y ~ x + x:w + (1 + x | g)"
COEFFICIENTS = {"(Intercept)": 0.306, "x": -1.125, "x:w": 1.146}
VARIANCES = ("var((Intercept) | g)", "var(x | g)")


def normal(rng: Generator) -> Floats:
    return rng.standard_normal((2, GROUPS))


def skewed(rng: Generator) -> Floats:
    """χ² on 4 df, standardised: its skewness is 1.41."""
    return (rng.chisquare(4, (2, GROUPS)) - 4.0) / np.sqrt(8.0)


def exponential(rng: Generator) -> Floats:
    """Standardised: its skewness is 2."""
    return rng.standard_exponential((2, GROUPS)) - 1.0


class Population(NamedTuple):
    """`variances` are those of the independent intercepts and slopes. A linear model's σ² is 1."""

    family: FamilyName
    variances: tuple[float, float]
    effects: Callable[[Generator], Floats]


DESIGNS = {
    "wang": Population("binomial", (1.0, 0.5), normal),
    "wang-small": Population("binomial", (0.3, 0.1), normal),
    "normal": Population("gaussian", (0.25, 0.1), normal),
    "skewed": Population("gaussian", (0.25, 0.1), skewed),
    "very-skewed": Population("gaussian", (0.25, 0.1), exponential),
}


def data_set(population: Population, number: int) -> pd.DataFrame:
    rng, g = generator(SEED, 0, number), np.arange(GROUPS).repeat(SIZE)
    x, w = rng.standard_normal(g.size), rng.standard_normal(GROUPS)[g]
    u = (population.effects(rng) * np.sqrt(population.variances)[:, None])[:, g]
    intercept, slope, interaction = COEFFICIENTS.values()
    eta = intercept + u[0] + (slope + interaction * w + u[1]) * x
    if population.family == "gaussian":
        y = eta + rng.standard_normal(g.size)
    else:
        y = (eta + rng.logistic(size=g.size) > 0.0).astype(float)
    return pd.DataFrame({"y": y, "x": x, "w": w, "g": g})


def run_one(design: str, kind: Kind, replicates: int, method: str, number: int) -> dict[str, Any]:
    population, started = DESIGNS[design], time.process_time()
    family, rows = population.family, data_set(population, number)
    if family == "gaussian" and method != "auto":
        method = "reml"
    fit = tierfit.fit(rows, FORMULA, family=family, method=method)
    if not fit.result.converged:
        return {"number": number, "intervals": None}
    # Asking for BCa adds it to the others, the defaults among them.
    request = BootstrapRequest(
        kind=kind, replicates=replicates, seed=number, component_interval="bca"
    )
    result = bootstrap(fit, request)
    wald = dict(zip(VARIANCES, variance_components(fit).variances, strict=False))
    model: dict[str, Any] = {**{each.term: each for each in fit.result.fixed}, **wald}
    intervals = {
        each.term: {
            name: [ends.lower, ends.upper]
            for name, ends in (("model-based", model.get(each.term)), *each.intervals.items())
            if ends
        }
        for each in (*result.fixed, *result.components, *result.measures)
    }
    seconds = time.process_time() - started
    return {"number": number, "intervals": intervals, "failed": result.n_failed, "cpu": seconds}


def run_all(arguments: argparse.Namespace, design: str, kind: Kind) -> list[dict[str, Any]]:
    path = arguments.store / f"{design}-{kind}-{arguments.method}-{arguments.replicates}.jsonl"
    path.touch()
    # A run that was killed may have left half a line.
    lines = [line for line in path.read_text().splitlines() if line.endswith("}}")]
    done = {row["number"]: row for row in (json.loads(line)["row"] for line in lines)}
    numbers = range(arguments.first, arguments.first + arguments.data_sets)
    work = partial(run_one, design, kind, arguments.replicates, arguments.method)
    with ProcessPoolExecutor(arguments.workers, get_context("spawn")) as pool:
        for row in pool.map(work, [number for number in numbers if number not in done]):
            done[row["number"]] = row
            with path.open("a") as store:
                store.write("\n" + json.dumps({"row": row}))
    return [done[number] for number in numbers]


def table(rows: Sequence[dict[str, Any]], truth: dict[str, float]) -> Iterator[str]:
    """A missing interval counts as a miss."""
    cells: dict[str, list[str]] = defaultdict(lambda: [""] * len(truth))
    for k, (term, value) in enumerate(truth.items()):
        for name in rows[0]["intervals"][term]:
            lower, upper = np.array([row["intervals"][term][name] for row in rows], float).T
            share = np.mean((lower <= value) & (value <= upper))
            error, width = np.sqrt(share * (1.0 - share) / len(rows)), np.nanmedian(upper - lower)
            cells[name][k] = f"{100 * share:.1f} ± {100 * error:.1f} ({width:.2f})"
    yield "| Interval | " + " | ".join(f"`{term}`".replace("|", r"\|") for term in truth) + " |"
    yield "|---" * (len(truth) + 1) + "|"
    yield from (f"| {name} | {' | '.join(row)} |" for name, row in cells.items())


def report(arguments: argparse.Namespace, design: str, kind: Kind) -> None:
    rows = [row for row in run_all(arguments, design, kind) if row["intervals"]]
    failed = sum(row["failed"] for row in rows) / (len(rows) * arguments.replicates)
    print(
        f"\n`{design}`, kind `{kind}`: {len(rows):,} data sets "
        f"({arguments.data_sets - len(rows)} more did not converge), {arguments.replicates} "
        f"replicates each, of which {100 * failed:.2f}% failed; "
        f"{np.median([row['cpu'] for row in rows]):.2f} CPU-seconds a data set. "
        "Coverage in % ± its Monte Carlo error (median width).\n"
    )
    print(*table(rows, COEFFICIENTS), sep="\n", flush=True)
    if arguments.components:
        truth = dict(zip(VARIANCES, DESIGNS[design].variances, strict=True))
        between = sum(truth.values())
        within = 1.0 if DESIGNS[design].family == "gaussian" else np.pi**2 / 3.0
        truth["icc_adjusted"] = between / (between + within)
        print("", *table(rows, truth), sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", type=Path, required=True, help="a folder for finished work")
    parser.add_argument("--designs", nargs="+", choices=DESIGNS, default=["wang", "skewed"])
    parser.add_argument("--kinds", nargs="+", choices=get_args(Kind), default=["residual"])
    parser.add_argument("--data-sets", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, help="the first data set's number")
    parser.add_argument("--replicates", type=int, default=399)
    parser.add_argument("--method", default="auto", help="naming one gives linear designs reml")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--components", action="store_true", help="report variances and ICC too")
    arguments = parser.parse_args()
    arguments.store.mkdir(parents=True, exist_ok=True)
    os.environ["TIERFIT_THREADS"] = "1"
    for design in arguments.designs:
        for kind in arguments.kinds:
            if kind != "wild" or DESIGNS[design].family == "gaussian":
                report(arguments, design, kind)


if __name__ == "__main__":
    main()
