"""How often the default intervals and tests hold with few groups, beside the uncorrected ones.

usage: default_coverage.py [DATA_SETS]

The first table has the designs of bootstrap_coverage.py, on other data sets; in truth w has no main
effect. In the second no predictor has an effect. The third spells one model in several ways.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

import tierfit
from bootstrap_coverage import COEFFICIENTS, DESIGNS, data_set
from tierfit.inference.summary.result import coefficient_tests

FIRST = 10_000
RANDOM = {
    "intercept": "(1 | g)",
    "slope": "(1 + x | g)",
    "three levels": "(1 | g/h)",
    "crossed": "(1 | g) + (1 | c)",
    "weighted": "(1 | g)",
}


class Null(NamedTuple):
    """Groups of 30 rows, with predictors w1, w2, ... of the groups and x of the rows."""

    family: str
    random: str
    groups: int
    predictors: int
    sd: float


NULLS = (
    Null("gaussian", "intercept", 10, 3, 0.8),
    Null("binomial", "intercept", 10, 1, 0.8),
    Null("binomial", "intercept", 10, 3, 0.8),
    Null("binomial", "intercept", 10, 3, 0.3),
    Null("binomial", "intercept", 50, 10, 0.8),
    Null("binomial", "slope", 12, 3, 0.8),
    Null("binomial", "crossed", 12, 3, 0.8),
    Null("poisson", "three levels", 12, 3, 0.8),
    Null("negative_binomial", "intercept", 20, 3, 0.8),
    Null("ordinal", "intercept", 15, 3, 0.8),
    Null("multinomial", "intercept", 15, 2, 0.8),
    Null("gaussian", "weighted", 10, 1, 0.8),
    Null("gaussian", "weighted", 20, 3, 0.8),
    Null("binomial", "weighted", 60, 8, 0.8),
)
SPELLINGS = ("1 + t", "1 + I(t - 0.5)", "0 + factor(t)")


def uncorrected(fit: tierfit.Fit) -> list:
    tests = coefficient_tests(fit.design, fit.estimates.usual)
    return tests[fit.design.n_thresholds :]


def coverage(count: int, case: tuple[str, str]) -> str:
    (name, fixed), covered = case, []
    for number in range(FIRST, FIRST + count):
        table, family = data_set(DESIGNS[name], number), DESIGNS[name].family
        fit = tierfit.fit(table, f"y ~ {fixed} + (1 + x | g)", family=family)
        if fit.result.converged:
            both = rows, _ = fit.result.fixed, uncorrected(fit)
            truth = [COEFFICIENTS.get(c.term, 0.0) for c in rows]
            covered.append(
                [[c.lower < v < c.upper for c, v in zip(own, truth, strict=True)] for own in both]
            )
    shares = zip(rows, *(100 * np.mean(covered, axis=0)), strict=True)
    cells = (f"`{c.term}` {a:.1f}" + f" ({b:.1f})" * bool(a != b) for c, a, b in shares)
    return f"| `{name}` | `{fixed}` | {', '.join(cells)} |"


def without_effects(null: Null, random: np.random.Generator) -> pd.DataFrame:
    g = np.arange(null.groups).repeat(30)
    x, h, c = random.normal(size=g.size), np.arange(g.size) // 6, np.arange(g.size) % 30

    def effects(codes: np.ndarray, sd: float) -> np.ndarray:
        return random.normal(0.0, sd, codes.max() + 1)[codes]

    more = {
        "slope": x * effects(g, 0.5),
        "three levels": effects(h, 0.5),
        "crossed": effects(c, 0.5),
    }
    eta = effects(g, null.sd) + more.get(null.random, 0.0)
    match null.family:
        case "gaussian":
            y = eta + random.normal(size=g.size)
        case "binomial" | "ordinal":
            cuts = [0] if null.family == "binomial" else [-1, 0, 1]
            y = np.digitize(eta + random.logistic(size=g.size), cuts)
        case "multinomial":
            each = np.array([0 * eta, eta, effects(g, null.sd)])
            y = (each + random.gumbel(size=each.shape)).argmax(axis=0)
        case _:
            spread = 1.0 if null.family == "poisson" else random.gamma(2.0, 0.5, g.size)
            y = random.poisson(np.exp(eta) * spread)
    predictors = {f"w{k + 1}": effects(g, 1.0) for k in range(null.predictors)}
    weights = {"weight": np.exp(effects(g, 0.7))} if null.random == "weighted" else {}
    return pd.DataFrame({"y": y, "x": x, "g": g, "h": h, "c": c} | predictors | weights)


def rejections(count: int, null: Null) -> str:
    random, found = np.random.default_rng(FIRST), []
    terms = " + ".join(f"w{k + 1}" for k in range(null.predictors))
    weights = {"g": "weight"} if null.random == "weighted" else {}
    keys = {"family": null.family, "sampling_weights": weights}
    for _ in range(count):
        with suppress(tierfit.InputError):
            table, formula = (
                without_effects(null, random),
                f"y ~ x + {terms} + {RANDOM[null.random]}",
            )
            fit = tierfit.fit(table, formula, **keys)
            if fit.result.converged and (wald := fit.result.measures.wald):
                singles = [
                    np.mean([c.p_value < 0.05 for c in own if c.term.split("/")[-1][0] == "w"])
                    for own in (fit.result.fixed, uncorrected(fit))
                ]
                plain = tierfit.fit(table, formula, method=fit.result.method, **keys)
                chi = stats.chi2.sf(plain.result.measures.wald.statistic, wald.df)
                found.append([*singles, wald.p_value < 0.05, chi < 0.05])
    ours, usual, joint, by_chi = 100 * np.mean(found, axis=0)
    design = " | ".join(map(str, null))
    return f"| {design} | {ours:.1f} ({usual:.1f}) | {joint:.1f} ({by_chi:.1f}) |"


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
    return f"| `({effects} \\| site)` | {100 * np.mean(np.less(p_values, 0.05)):.1f} |"


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 2000
    cases = product(("skewed", "wang", "wang-small"), ("x + x:w", "x * w"))
    with ProcessPoolExecutor() as pool:
        print("| Design | Fixed terms | Coverage in %: default (uncorrected) |\n|---|---|---|")
        print(*pool.map(partial(coverage, count), cases), sep="\n", flush=True)
        print("\n| Family | Random part | Groups | Predictors | SD | One | All slopes |")
        print("|---|---|--:|--:|--:|--:|--:|")
        print(*pool.map(partial(rejections, count), NULLS), sep="\n", flush=True)
        print("\n| Random part | True nulls rejected, in % |\n|---|--:|")
        print(*pool.map(partial(multisite_rejections, count), SPELLINGS), sep="\n")


if __name__ == "__main__":
    main()
