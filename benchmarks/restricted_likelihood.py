"""What restricted likelihood does for the tests and variances of few groups, and what it costs.

usage: restricted_likelihood.py [errors | speed] [DATA_SETS]

Groups have 30 rows. No predictor w of the groups has an effect, and x of the rows has 0.3.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from tierfit.fitting import fit_spec
from tierfit.model.spec import Spec

SEED, SIZE = 19_000, 30
RANDOM = {
    "intercept": "(1 | g)",
    "slope": "(1 + x | g)",
    "three levels": "(1 | g/h)",
    "crossed": "(1 | g) + (1 | c)",
}


class Cell(NamedTuple):
    family: str
    random: str
    groups: int
    predictors: int
    sd: float

    @property
    def formula(self) -> str:
        terms = [f"w{k + 1}" for k in range(self.predictors)]
        return f"y ~ {' + '.join(['x', *terms, RANDOM[self.random]])}"


FAMILIES = ("binomial", "ordinal", "multinomial", "poisson", "negative_binomial", "gamma")
CELLS = (
    *(Cell(family, "intercept", 6, 2, 0.8) for family in FAMILIES),
    *(Cell(family, "intercept", 10, 3, 0.5) for family in FAMILIES),
    *(Cell(family, "intercept", 21, 7, 1.0) for family in FAMILIES),
    Cell("binomial", "intercept", 10, 1, 1.5),
    Cell("binomial", "intercept", 41, 1, 0.7),  # just too many groups for the default to restrict
    Cell("binomial", "intercept", 50, 16, 0.7),
    Cell("binomial", "slope", 12, 4, 0.7),
    Cell("binomial", "crossed", 12, 4, 0.7),
    Cell("poisson", "three levels", 12, 4, 0.7),
)
TIMED = (
    Cell("binomial", "intercept", 10, 1, 0.8),
    Cell("binomial", "intercept", 10, 3, 0.8),
    Cell("binomial", "intercept", 50, 16, 0.8),
    Cell("binomial", "slope", 12, 4, 0.8),
    Cell("binomial", "crossed", 12, 4, 0.8),
    Cell("poisson", "three levels", 12, 4, 0.8),
    Cell("ordinal", "intercept", 15, 3, 0.8),
    Cell("multinomial", "intercept", 15, 2, 0.8),
    Cell("negative_binomial", "intercept", 20, 3, 0.8),
    Cell("gamma", "intercept", 20, 3, 0.8),
)


def data_set(cell: Cell, rng: np.random.Generator) -> pd.DataFrame:
    rows = np.arange(cell.groups * SIZE)
    g, h, c = rows // SIZE, rows // 6, rows % SIZE
    x = rng.normal(size=rows.size)

    def effects(codes: np.ndarray, sd: float) -> np.ndarray:
        return rng.normal(0.0, sd, codes.max() + 1)[codes]

    further = {
        "slope": x * effects(g, 0.5),
        "three levels": effects(h, 0.5),
        "crossed": effects(c, 0.5),
    }
    eta = 0.3 * x + effects(g, cell.sd) + further.get(cell.random, 0.0)
    match cell.family:
        case "binomial":
            y = rng.binomial(1, special.expit(eta))
        case "ordinal":
            y = np.digitize(eta + rng.logistic(size=rows.size), [-1, 0, 1])
        case "multinomial":
            utilities = np.array([0 * eta, eta, effects(g, cell.sd)])
            y = (utilities + rng.gumbel(size=utilities.shape)).argmax(axis=0)
        case "poisson":
            y = rng.poisson(np.exp(eta))
        case "negative_binomial":
            y = rng.poisson(np.exp(eta) * rng.gamma(2.0, 0.5, rows.size))
        case _:
            y = np.exp(eta) * rng.gamma(2.0, 0.5, rows.size)
    predictors = {f"w{k + 1}": effects(g, 1.0) for k in range(cell.predictors)}
    return pd.DataFrame({"y": y, "x": x, "g": g, "h": h, "c": c} | predictors)


def figures(table: pd.DataFrame, cell: Cell, reml: bool | None) -> list[float]:
    """Return the share of w's tests that reject, and the SD of g's first effect; NaN on failure."""
    result = fit_spec(table, Spec(formula=cell.formula, family=cell.family, reml=reml)).result
    if not result.converged:
        return [np.nan, np.nan]
    tests = [row for row in result.fixed if row.term.split("/")[-1].startswith("w")]
    (effects,) = (effects for effects in result.random if effects.group == "g")
    return [np.mean([row.p_value < 0.05 for row in tests]), effects.covariance[0][0] ** 0.5]


def errors(count: int, cell: Cell) -> str:
    rng = np.random.default_rng([SEED, CELLS.index(cell)])
    tables = (data_set(cell, rng) for _ in range(count))
    results = np.array([[figures(table, cell, reml) for reml in (None, False)] for table in tables])
    rejected, sds = np.nanmean(results, axis=0).T
    bias = sds / cell.sd - 1
    failed = np.isnan(results[:, 0, 0]).sum()
    return (
        f"| {' | '.join(map(str, cell))} | {100 * rejected[0]:.1f} ({100 * rejected[1]:.1f}) "
        f"| {100 * bias[0]:+.0f} ({100 * bias[1]:+.0f}) | {failed} |"
    )


def speed(count: int, cell: Cell) -> str:
    rng, seconds = np.random.default_rng(SEED), []
    for _ in range(count + 1):
        table, pair = data_set(cell, rng), []
        for reml in (False, True):
            start = time.perf_counter()
            fit_spec(table, Spec(formula=cell.formula, family=cell.family, reml=reml))
            pair.append(time.perf_counter() - start)
        seconds.append(pair)
    plain, restricted = 1000 * np.median(seconds[1:], axis=0)  # the first loads the kernels
    design = " | ".join(map(str, cell[:-1]))
    return f"| {design} | {plain:.1f} | {restricted:.1f} | {restricted / plain:.1f} |"


def main() -> None:
    table = sys.argv[1] if sys.argv[1:] else "errors"
    if table == "speed":
        count = int(sys.argv[2]) if sys.argv[2:] else 30
        print("| Family | Random part | Groups | Predictors | Plain, ms | Restricted, ms | Ratio |")
        print("|---|---|--:|--:|--:|--:|--:|")
        for cell in TIMED:
            print(speed(count, cell), flush=True)
        return
    count = int(sys.argv[2]) if sys.argv[2:] else 2000
    print(
        "| Family | Random part | Groups | Predictors | SD | Rejected | Bias of the SD | Failed |"
    )
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    with ProcessPoolExecutor() as pool:
        for row in pool.map(partial(errors, count), CELLS):
            print(row, flush=True)


if __name__ == "__main__":
    main()
