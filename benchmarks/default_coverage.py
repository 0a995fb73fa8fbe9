"""How often the default tests reject a true null with few groups, as Markdown tables.

    python benchmarks/default_coverage.py [TABLE ...] [--data-sets 2000] [--workers 2]

`linear`, `weighted` and `others` have designs in which no predictor has an effect. `intervals` has
those of bootstrap_coverage.py, on other data sets; in truth w has no main effect. `spellings` has
one model in several spellings. In brackets are the figures of the model-based errors.

A rate that lies outside its bounds is printed in bold, and makes the exit status 1. The bounds are
at most 6.5% (7.5% with weights) and, for single coefficients from ten groups of 30 with an SD of
0.5 or more, at least 2.5%.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd
from scipy import special

import tierfit
from bootstrap_coverage import COEFFICIENTS, DESIGNS, data_set
from tierfit.arrays import Floats, Ints
from tierfit.inference.summary.result import coefficient_tests, summarise
from tierfit.result import FitResult

FIRST = 10_000
ALPHA = 0.05
MOST, MOST_WEIGHTED, LEAST = 6.5, 7.5, 2.5
# The terms beside x and the group-level predictors w1, w2, ...
RANDOM = {
    "intercept": "(1 | g)",
    "slope": "(1 + x | g)",
    "cross-level": "(1 + x | g)",
    "three levels": "(1 | g/h)",
    "crossed": "(1 | g) + (1 | c)",
}
WEIGHTS = {"": {}, "groups": {"g": "weight"}, "both": {"g": "weight", "observation": "row_weight"}}


class Null(NamedTuple):
    """A design with predictors w1, w2, ... of the groups and x of the rows, none with an effect.

    random      under `cross-level`, the w predict the slope of x and not the intercept
    predictors  every second one is binary, and splits the groups one to two
    sd          of the groups' intercepts. Other random effects have 0.5
    size        the rows of a group; under `unequal`, from a fifth of that to nearly twice as many
    weights     log-normal, with σ = 0.7 for the groups and, under `both`, 0.5 for the rows
    """

    family: str
    random: str
    groups: int
    predictors: int
    sd: float
    size: int = 30
    unequal: bool = False
    weights: str = ""

    @property
    def formula(self) -> str:
        prefix = "x:" if self.random == "cross-level" else ""
        terms = " + ".join(f"{prefix}w{k + 1}" for k in range(self.predictors))
        return f"y ~ x + {terms} + {RANDOM[self.random]}"

    @property
    def least_rate(self) -> float:
        return LEAST if self.groups >= 10 and self.size >= 30 and self.sd >= 0.5 else 0.0

    @property
    def most_rate(self) -> float:
        return MOST_WEIGHTED if self.weights else MOST


LINEAR = (
    Null("gaussian", "intercept", 6, 2, 0.5, unequal=True),
    Null("gaussian", "intercept", 6, 2, 0.2, size=10, unequal=True),
    Null("gaussian", "intercept", 10, 3, 0.5),
    Null("gaussian", "intercept", 10, 3, 0.5, unequal=True),
    Null("gaussian", "intercept", 15, 5, 0.3, size=10, unequal=True),
    Null("gaussian", "intercept", 30, 10, 0.5, unequal=True),
    Null("gaussian", "intercept", 50, 16, 1.0, unequal=True),
    Null("gaussian", "slope", 6, 2, 0.5, unequal=True),
    Null("gaussian", "slope", 10, 3, 0.5),
    Null("gaussian", "slope", 12, 4, 1.0, unequal=True),
    Null("gaussian", "slope", 24, 8, 0.5, unequal=True),
    Null("gaussian", "slope", 50, 16, 0.5),
    Null("gaussian", "cross-level", 6, 1, 0.5),
    Null("gaussian", "cross-level", 10, 1, 0.5),
    Null("gaussian", "cross-level", 10, 3, 1.0, unequal=True),
    Null("gaussian", "cross-level", 21, 7, 0.5),
    Null("gaussian", "three levels", 9, 3, 0.5, unequal=True),
    Null("gaussian", "three levels", 18, 6, 0.5),
    Null("gaussian", "crossed", 12, 4, 0.5, unequal=True),
)
WEIGHTED = (
    Null("gaussian", "intercept", 6, 1, 1.0, unequal=True, weights="groups"),
    Null("gaussian", "intercept", 10, 3, 0.6, weights="groups"),
    Null("gaussian", "intercept", 14, 2, 0.5, unequal=True, weights="both"),
    Null("gaussian", "intercept", 27, 9, 0.7, weights="both"),
    Null("gaussian", "intercept", 50, 1, 0.5, weights="groups"),
    Null("gaussian", "intercept", 50, 16, 1.0, unequal=True, weights="both"),
    Null("gaussian", "slope", 16, 4, 0.7, weights="groups"),
    Null("gaussian", "cross-level", 11, 1, 0.7, weights="both"),
    Null("gaussian", "three levels", 21, 5, 0.7, weights="groups"),
    Null("binomial", "intercept", 7, 2, 1.0, weights="both"),
    Null("binomial", "intercept", 10, 2, 0.7, weights="groups"),
    Null("binomial", "intercept", 36, 6, 0.5, unequal=True, weights="both"),
    Null("poisson", "intercept", 13, 4, 0.7, weights="groups"),
    Null("negative_binomial", "intercept", 16, 2, 0.6, weights="both"),
    Null("gamma", "intercept", 12, 3, 0.7, weights="both"),
    Null("ordinal", "intercept", 14, 3, 1.0, weights="groups"),
    Null("multinomial", "intercept", 12, 1, 0.7, weights="groups"),
)
# restricted_likelihood.py has the designs of every family, with the bias of their SDs.
OTHERS = (
    Null("binomial", "intercept", 10, 3, 0.3),
    Null("poisson", "intercept", 15, 5, 0.6, unequal=True),
    Null("poisson", "slope", 10, 3, 0.5),
)
SPELLINGS = ("1 + t", "1 + I(t - 0.5)", "0 + factor(t)")


def without_effects(null: Null, random: np.random.Generator) -> pd.DataFrame:
    """Return one data set of the design."""
    shares = np.linspace(0.2, 1.8, null.groups) if null.unequal else np.ones(null.groups)
    sizes = np.rint(null.size * shares).astype(int)
    g = np.arange(null.groups).repeat(sizes)
    position = np.arange(g.size) - (sizes.cumsum() - sizes)[g]
    h = np.unique(g * sizes.max() + position // 6, return_inverse=True)[1]
    c = np.arange(g.size) % 30
    x = random.normal(size=g.size)

    def effects(codes: Ints, sd: float) -> Floats:
        return random.normal(0.0, sd, codes.max() + 1)[codes]

    eta = effects(g, null.sd)
    if null.random in ("slope", "cross-level"):
        eta += x * effects(g, 0.5)
    elif null.random != "intercept":
        eta += effects(c if null.random == "crossed" else h, 0.5)
    columns = {"x": x, "g": g, "h": h, "c": c}
    columns["y"] = outcome(null.family, eta, effects(g, null.sd), random)
    for k in range(null.predictors):
        is_treated = random.permutation(null.groups) < null.groups / 3
        columns[f"w{k + 1}"] = is_treated[g].astype(float) if k % 2 else effects(g, 1.0)
    columns["weight"] = np.exp(effects(g, 0.7))
    columns["row_weight"] = random.lognormal(0.0, 0.5, g.size)
    return pd.DataFrame(columns)


def outcome(family: str, eta: Floats, third_eta: Floats, random: np.random.Generator) -> Any:
    """Return the outcome. `third_eta` is that of a multinomial outcome's third category."""
    match family:
        case "gaussian":
            return random.normal(eta)
        case "binomial":
            return np.digitize(random.logistic(eta), [0])
        case "ordinal":
            return np.digitize(random.logistic(eta), [-1, 0, 1])
        case "multinomial":
            return random.gumbel([0 * eta, eta, third_eta]).argmax(axis=0)
        case "gamma":
            return random.gamma(2.0, np.exp(eta) / 2.0)
        case "poisson":
            return random.poisson(np.exp(eta))
    return random.poisson(np.exp(eta) * random.gamma(2.0, 0.5, eta.size))


def rejected(result: FitResult) -> list[float]:
    """Return the share of rejections among the w, among the x, and of the test of all slopes.

    A share is NaN where there is no such test.
    """
    shares = []
    for letter in "wx":
        p_values = [
            row.p_value
            for row in result.fixed
            if row.term.split("/")[-1].split(":")[-1][0] == letter and row.p_value is not None
        ]
        shares.append(np.mean(np.less(p_values, ALPHA)) if p_values else np.nan)
    wald = result.measures.wald
    return [*shares, wald.p_value < ALPHA if wald else np.nan]


def rejections(count: int, null: Null) -> str:
    """Return the design's row of the table."""
    random = np.random.default_rng([FIRST, crc32(repr(null).encode())])
    keys = {"family": null.family, "sampling_weights": WEIGHTS[null.weights]}
    by_fit = []
    for _ in range(count):
        with suppress(tierfit.InputError):
            fit = tierfit.fit(without_effects(null, random), null.formula, **keys)
            if fit.result.converged:
                model_based = summarise(fit.design, fit.estimates.usual)
                by_fit.append([rejected(fit.result), rejected(model_based)])
    given = ~np.isnan(by_fit)
    rates = 100 * np.nansum(by_fit, axis=0) / np.maximum(given.sum(axis=0), 1)
    cells = []
    for k, (default, usual) in enumerate(rates.T):
        least = null.least_rate if k < 2 else 0.0
        holds = least <= round(default, 1) <= null.most_rate
        cell = f"{default:.1f}" if holds else f"**{default:.1f}**"
        tested = given[:, 0, k].sum()
        cell += f" ({usual:.1f})" + (f", of {tested:,}" if tested < 0.95 * count else "")
        cells.append(cell if tested else f"no test ({usual:.1f})")
    sizes = f"{null.size / 5:.0f}–{null.size * 1.8:.0f}" if null.unequal else null.size
    design = [null.family, null.random, null.weights or "none", null.groups, sizes]
    return f"| {' | '.join(map(str, [*design, null.predictors, null.sd, *cells]))} |"


def coverage(count: int, case: tuple[str, str]) -> str:
    """Return the row with the coverage of each coefficient's 95% interval."""
    name, fixed = case
    covered = []
    for number in range(FIRST, FIRST + count):
        table = data_set(DESIGNS[name], number)
        fit = tierfit.fit(table, f"y ~ {fixed} + (1 + x | g)", family=DESIGNS[name].family)
        if fit.result.converged:
            both = (fit.result.fixed, coefficient_tests(fit.design, fit.estimates.usual))
            covered.append(
                [[c.lower < COEFFICIENTS.get(c.term, 0.0) < c.upper for c in rows] for rows in both]
            )
    shares = zip(fit.result.fixed, *(100 * np.mean(covered, axis=0)), strict=True)
    cells = (f"`{row.term}` {default:.1f} ({usual:.1f})" for row, default, usual in shares)
    return f"| `{name}` | `{fixed}` | {', '.join(cells)} |"


def multisite_rejections(count: int, effects: str) -> str:
    """Eight sites have two arms of 100. The treatment's effect varies by site, around zero."""
    random, p_values = np.random.default_rng(FIRST), []
    site, t = np.arange(8).repeat(2), np.tile([0, 1], 8)
    for _ in range(count):
        intercepts, slopes = random.normal(0.0, 0.5, (2, 8))[:, site]
        k = random.binomial(100, special.expit(intercepts + slopes * (t - 0.5)))
        table = pd.DataFrame({"k": k, "t": t, "site": site})
        formula = f"cbind(k, 100 - k) ~ t + ({effects} | site)"
        result = tierfit.fit(table, formula, family="binomial").result
        if result.converged:
            p_values.append(result.fixed[1].p_value)
    return f"| `({effects} \\| site)` | {100 * np.mean(np.less(p_values, ALPHA)):.1f} |"


class Simulation(NamedTuple):
    """A table's header, the function that gives a row, and the case of each row."""

    header: str
    row: Callable[[int, Any], str]
    cases: Sequence[Any]


NULL_HEADER = (
    "| Family | Random part | Weights | Groups | Rows | Predictors | SD | A predictor | `x` "
    "| All slopes |\n|---|---|---|--:|--:|--:|--:|--:|--:|--:|"
)
TABLES = {
    "linear": Simulation(NULL_HEADER, rejections, LINEAR),
    "weighted": Simulation(NULL_HEADER, rejections, WEIGHTED),
    "others": Simulation(NULL_HEADER, rejections, OTHERS),
    "intervals": Simulation(
        "| Design | Fixed terms | Coverage in % |\n|---|---|---|",
        coverage,
        list(product(("normal", "skewed", "wang", "wang-small"), ("x + x:w", "x * w"))),
    ),
    "spellings": Simulation(
        "| Random part | True nulls rejected, in % |\n|---|--:|", multisite_rejections, SPELLINGS
    ),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--data-sets", type=int, default=2000)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    if unknown := [name for name in options.tables if name not in TABLES]:
        parser.error(f"No table is called {unknown[0]!r}. Choose: {', '.join(TABLES)}.")
    missed = False
    with ProcessPoolExecutor(options.workers) as pool:
        for name in options.tables or TABLES:
            header, row, cases = TABLES[name]
            print(f"\n{header}")
            for line in pool.map(partial(row, options.data_sets), cases):
                print(line, flush=True)
                missed |= "**" in line
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
