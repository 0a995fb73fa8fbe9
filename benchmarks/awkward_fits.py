"""Fit simulated awkward data, and check each verdict by restarting from other values.

usage: awkward_fits.py [--first N] [--count N] [--workers N] [--verbose]

Data have 5 to 20 groups, often rare events or variances near zero, in every family. Exits with 1
if a fit crashes, or if 0.1% or more of the verdicts are wrong.
"""

import os

os.environ["TIERFIT_THREADS"] = "1"

import argparse
import multiprocessing
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable
from typing import Any, assert_never

import numpy as np
import pandas as pd

import tierfit
from tierfit.estimation.objective import objective_of
from tierfit.estimation.optimiser import examine, maximise
from tierfit.families import FAMILIES, Family, Support

STRUCTURES = {
    "(1 | g)": 0.4,
    "(1 + x | g)": 0.25,
    "(1 + x || g)": 0.1,
    "(1 | g/h)": 0.15,
    "(1 | g) + (1 | c)": 0.1,
}
RESTARTS = 3
BETTER = 1e-4


def draw_outcome(
    family: Family, predictor: Callable[[], np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """Return an outcome with the family's support. Each call of `predictor` draws new effects."""
    eta = predictor()
    match family.support:
        case Support.REAL:
            return eta + rng.normal(size=eta.size)
        case Support.POSITIVE:
            shape = rng.choice([0.3, 2.0, 50.0])
            return rng.gamma(shape, np.exp(eta) / shape)
        case Support.COUNTS:
            shape = rng.choice([0.5, 3.0, 1e6]) if "dispersion" in family.parameters else 1e6
            return rng.poisson(np.exp(eta + 1) * rng.gamma(shape, 1 / shape, eta.size))
        case Support.SUCCESSES:
            return np.digitize(eta + rng.logistic(size=eta.size), [0])
        case Support.ORDERED_CATEGORIES:
            return np.digitize(eta + rng.logistic(size=eta.size), [-1, 0, 1.5])
        case Support.UNORDERED_CATEGORIES:
            utilities = np.array([0 * eta, eta, predictor()]) + rng.gumbel(size=(3, eta.size))
            return utilities.argmax(axis=0)
    assert_never(family.support)


def simulate(number: int) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return a data set and the keys of its specification. The families take turns."""
    rng = np.random.default_rng([2027, number])
    family = list(FAMILIES.values())[number % len(FAMILIES)]
    structure = rng.choice(list(STRUCTURES), p=list(STRUCTURES.values()))
    n_groups = rng.integers(5, 21)
    g = np.repeat(np.arange(n_groups), 1 + rng.poisson(rng.choice([3, 8, 20]), n_groups))
    n, x, w = g.size, rng.normal(size=g.size), rng.normal(size=n_groups)[g]
    h, c = rng.integers(3, size=n), rng.integers(6, size=n)

    def effect(codes: np.ndarray) -> np.ndarray:
        return rng.normal(0, rng.choice([0.0, 0.05, 0.3, 1.0]), codes.max() + 1)[codes]

    def predictor() -> np.ndarray:
        eta = rng.choice([-3.0, -1.5, 0.0]) + 0.5 * x + 0.3 * w + effect(g)
        eta += 0.5 * effect(g) * x if "x" in structure else 0.0
        return eta + (effect(3 * g + h) if "/" in structure else effect(c) * ("c)" in structure))

    y = draw_outcome(family, predictor, rng)
    spec = {"formula": f"y ~ x + w + {structure}", "family": family.name}
    if len(family.links) > 1:
        spec["link"] = rng.choice([family.links[0], *family.links])  # the usual one twice as often
    # Quadrature in four dimensions would take most of the whole run's time.
    heavy = family.support is Support.UNORDERED_CATEGORIES and structure != "(1 | g)"
    if family.is_linear:
        spec["method"] = rng.choice(["reml", "ml"])
    elif heavy or rng.random() < 0.5:
        spec["method"] = "laplace"
    return pd.DataFrame({"y": y, "x": x, "w": w, "g": g, "h": h, "c": c}), spec


def best_of_restarts(fit: tierfit.Fit, number: int) -> float:
    """The highest log-likelihood that searches from random values reach."""
    rng, likelihood = (
        np.random.default_rng([1, number]),
        objective_of(fit.design, fit.estimates).likelihood,
    )
    size, best = likelihood.random.n_parameters, -np.inf
    for scale in (0.2, 0.7, 2.0)[:RESTARTS]:
        x = fit.estimates.optimum.point.x.copy()
        x[:-size] += rng.normal(0, 0.3, x.size - size)
        x[-size:] = rng.normal(0, scale, size)
        with np.errstate(all="ignore"):
            point = likelihood.evaluate(x)
            if point.value > -np.inf:
                covariance = examine(likelihood, point)[0].covariance
                best = max(best, maximise(likelihood, point, covariance).point.value)
    return best


def verdict(number: int) -> tuple[str, float, str]:
    table, spec = simulate(number)
    start, about = time.perf_counter(), f"{number}: {' '.join(spec.values())}, {len(table)} rows"
    try:
        fit = tierfit.fit(table, **spec)
    except tierfit.InputError:
        return "refused with a reason", 0.0, about
    except Exception:
        return "CRASHED", 0.0, f"{about}\n{traceback.format_exc()}"
    seconds, result = time.perf_counter() - start, fit.result
    codes = {note.code for note in result.notes}
    if codes & {"separation", "unbounded_variance"}:
        return "no finite optimum, and says so", seconds, about
    gain = best_of_restarts(fit, number) - fit.estimates.optimum.point.value
    about += f", {result.quadrature_points} points, restarts gain {gain:.2g}"
    if result.converged:
        return "converged, BEATEN by a restart" if gain > BETTER else "converged", seconds, about
    return "warned, rightly" if gain > BETTER else "WARNED at an optimum", seconds, about


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="describe each wrong verdict")
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    slowest = (0.0, "")
    with multiprocessing.get_context("spawn").Pool(options.workers) as pool:
        numbers = range(options.first, options.first + options.count)
        for outcome, seconds, about in pool.imap(verdict, numbers, 10):
            counts[outcome] += 1
            slowest = max(slowest, (seconds, about))
            if outcome == "CRASHED" or (options.verbose and outcome != outcome.lower()):
                print(outcome, about, flush=True)
    for outcome, count in counts.most_common():
        print(f"{count:6d}  {outcome}")
    print(f"Slowest fit: {slowest[0]:.1f} s ({slowest[1]})")
    wrong = max(counts["converged, BEATEN by a restart"], counts["WARNED at an optimum"])
    return bool(counts["CRASHED"] or wrong >= 0.001 * counts["converged"])


if __name__ == "__main__":
    sys.exit(main())
