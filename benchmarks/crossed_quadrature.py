"""The bias and the time of the default and of the Laplace approximation, with crossed groups.

usage: crossed_quadrature.py bias [DATA_SETS] | crossed_quadrature.py time

A logit has 600 persons, each of whom answers a few of 40 items. Prints a Markdown table, and exits
with 1 if a target is missed.
"""

import os

# Read when the libraries load.
os.environ.update(TIERFIT_THREADS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import sys
import time

import numpy as np
import pandas as pd

import tierfit
from workloads import WORKLOADS, simulate

FORMULA = "y ~ x + (1 | person) + (1 | item)"
WITH_SLOPE = "y ~ x + (1 + x | person) + (1 | item)"
PERSONS, ITEMS = 600, 40
PERSON_SD, ITEM_SD, INTERCEPT, SLOPE = 1.5, 0.6, -0.5, 0.5
ROWS_A_PERSON = (2, 3, 4)
METHODS = ("laplace", "auto")
# Lower seeds served while the method was developed.
FIRST_SEED = 100_000
# The targets: the relative bias of the two variances and of the slope, and the ratio of times.
MOST_BIAS = np.array([0.10, 0.10, 0.03])
MOST_RATIO = 5.0


def answers(
    seed: int, rows_a_person: int, persons: int = PERSONS, items: int = ITEMS
) -> pd.DataFrame:
    """Return a data set in which each person answers so many different items."""
    rng = np.random.default_rng([seed, rows_a_person])
    person = np.arange(persons).repeat(rows_a_person)
    item = rng.random((persons, items)).argsort()[:, :rows_a_person].ravel()
    x = rng.standard_normal(person.size)
    effects = rng.normal(0, PERSON_SD, persons)[person] + rng.normal(0, ITEM_SD, items)[item]
    y = rng.logistic(INTERCEPT + SLOPE * x + effects) > 0
    return pd.DataFrame({"y": y.astype(int), "x": x, "person": person, "item": item})


def relative_errors(table: pd.DataFrame, method: str) -> list[float]:
    """Return the errors of both variances and of the slope, and whether the fit converged."""
    result = tierfit.fit(table, FORMULA, family="binomial", method=method).result
    variances = {effects.group: effects.covariance[0][0] for effects in result.random}
    return [
        variances["person"] / PERSON_SD**2 - 1,
        variances["item"] / ITEM_SD**2 - 1,
        result.fixed[1].estimate / SLOPE - 1,
        result.converged,
    ]


def bias(n_data_sets: int) -> bool:
    """Print the mean relative errors with their Monte Carlo errors. Return whether all are met."""
    print("| Rows a person | Method | Persons' variance | Items' variance | Slope | Converged |")
    print("|--:|---|--:|--:|--:|--:|")
    is_met = True
    for rows in ROWS_A_PERSON:
        tables = (answers(FIRST_SEED + k, rows) for k in range(n_data_sets))
        errors = np.array([[relative_errors(table, m) for m in METHODS] for table in tables])
        means = errors.mean(axis=0)
        noise = errors.std(axis=0) / n_data_sets**0.5
        for k, method in enumerate(METHODS):
            cells = " | ".join(f"{means[k, c]:+.1%} ({noise[k, c]:.1%})" for c in range(3))
            print(f"| {rows} | `{method}` | {cells} | {means[k, 3]:.1%} |", flush=True)
        is_met &= bool((np.abs(means[-1, :3]) < MOST_BIAS).all())
    return is_met


def best_times(table: pd.DataFrame, formula: str) -> np.ndarray:
    """Return each method's least CPU time in ms, of five fits made in turn."""
    times = np.empty((5, len(METHODS)))
    for repeat, k in np.ndindex(times.shape):
        start = time.process_time()
        tierfit.fit(table, formula, family="binomial", method=METHODS[k])
        times[repeat, k] = time.process_time() - start
    return 1e3 * times.min(axis=0)


def timing() -> bool:
    """Print the mean times over five data sets. Return whether the ratios meet the target."""
    cases = {
        f"{rows} rows a person": (FORMULA, [answers(seed, rows) for seed in range(5)])
        for rows in (*ROWS_A_PERSON, 10)
    }
    tables = [dict(simulate(seed, 1.0))["logit-crossed"] for seed in range(1, 6)]
    cases["logit-crossed"] = (WORKLOADS["logit-crossed"].spec["formula"], tables)
    # These show where the ratio is larger, and have no target.
    dearer = {
        "10,000 persons, 200 items": (
            FORMULA,
            [answers(seed, 4, 10_000, 200) for seed in range(5)],
        ),
        "12 items, so restricted": (FORMULA, [answers(seed, 4, items=12) for seed in range(5)]),
        "A slope for each person": (WITH_SLOPE, [answers(seed, 10) for seed in range(5)]),
    }
    print("| Design | Points | Laplace, ms | Default, ms | Ratio |")
    print("|---|--:|--:|--:|--:|")
    is_met = True
    for name, (formula, tables) in (cases | dearer).items():
        fits = [tierfit.fit(table, formula, family="binomial") for table in tables]
        points = ", ".join(map(str, sorted({fit.result.quadrature_points for fit in fits})))
        laplace, default = np.mean([best_times(table, formula) for table in tables], axis=0)
        ratio = default / laplace
        print(f"| {name} | {points} | {laplace:.1f} | {default:.1f} | {ratio:.1f} |", flush=True)
        is_met &= name in dearer or ratio <= MOST_RATIO
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("bias", "time"))
    parser.add_argument("data_sets", nargs="?", type=int, default=2000)
    options = parser.parse_args()
    is_met = bias(options.data_sets) if options.what == "bias" else timing()
    print("\nAll targets are met." if is_met else "\nA target is missed.")
    return not is_met


if __name__ == "__main__":
    sys.exit(main())
