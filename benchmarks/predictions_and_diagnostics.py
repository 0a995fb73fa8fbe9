"""Times of predictions and diagnostics on large data, and their error rates by simulation.

python benchmarks/predictions_and_diagnostics.py speed
python benchmarks/predictions_and_diagnostics.py size [REPLICATES]
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

import tierfit
from tierfit.inference.diagnostics.collinearity import collinearity
from tierfit.inference.diagnostics.influence import influence
from tierfit.inference.diagnostics.overdispersion import overdispersion
from tierfit.inference.diagnostics.proportional_odds import proportional_odds
from tierfit.inference.diagnostics.residuals import residuals
from tierfit.inference.predictions.marginal_effects import marginal_effects
from tierfit.inference.predictions.means import marginal_means
from tierfit.inference.predictions.rows import predictions
from tierfit.inference.predictions.slopes import simple_slopes
from tierfit.schemas import diagnostics as checks
from tierfit.schemas import predictions as asks

RIGHT = " ~ x + w + (1 | g)"
FAMILIES = {"y": "gaussian", "passed": "binomial", "count": "poisson", "grade": "ordinal"}


def simulate(seed: int, groups: int, size: int, spacing_sd: float = 0.0) -> pd.DataFrame:
    """With `spacing_sd`, groups differ in how far apart their thresholds lie."""
    rng, n = np.random.default_rng(seed), groups * size
    g, x = np.arange(n) // size, rng.normal(size=n)
    w, u, spacing = rng.normal(size=(3, groups))[:, g]
    eta = 0.5 * x + 0.3 * w + 0.7 * u
    latent, gap = eta + rng.logistic(size=n), np.exp(spacing_sd * spacing)
    outcomes = {
        "y": eta + rng.normal(size=n),
        "passed": latent > 0,
        "count": rng.poisson(np.exp(eta)),
        "hits": rng.binomial(10, special.expit(eta)),
        "grade": sum(latent > k * gap for k in (-1, 0, 1)),
    }
    return pd.DataFrame({**outcomes, "eta": eta, "x": x, "w": w, "f": rng.random(n) < 0.5, "g": g})


def speed() -> None:
    for table in (simulate(1, 30, 20), simulate(1, 20_000, 50)):  # the first only compiles
        for outcome, family in FAMILIES.items():
            run = partial(tierfit.fit, table, f"{outcome} ~ x * w + f + (1 | g)", family=family)
            fit = run()
            jobs: dict[str, Callable[[], object]] = {
                "fit": run,
                "predictions": partial(predictions, fit, asks.PredictionsRequest()),
                "population": partial(
                    predictions, fit, asks.PredictionsRequest(groups="population")
                ),
                "means": partial(marginal_means, fit, asks.MarginalMeansRequest()),
                "slopes": partial(simple_slopes, fit, asks.SimpleSlopesRequest()),
                "effects": partial(marginal_effects, fit, asks.MarginalEffectsRequest()),
                "residuals": partial(residuals, fit, checks.ResidualsRequest()),
                "influence": partial(influence, fit, checks.InfluenceRequest()),
                "collinearity": partial(collinearity, fit, checks.CollinearityRequest()),
            }
            if family == "poisson":
                jobs["overdispersion"] = partial(
                    overdispersion, fit, checks.OverdispersionRequest()
                )
                jobs["count intervals"] = partial(
                    predictions, fit, asks.PredictionsRequest(interval="prediction")
                )
            if family == "ordinal":
                jobs["odds"] = partial(proportional_odds, fit, checks.ProportionalOddsRequest())
            times = []
            for name, job in jobs.items():
                start = time.perf_counter()
                job()
                times.append(f"{name} {time.perf_counter() - start:.2f}")
            if len(table) > 1000:
                print(f"{family}, {len(table):,} rows (s): {', '.join(times)}", flush=True)


def error_rates(seed: int, groups: int, size: int) -> dict[str, float]:
    """For one data set, whether each true null is rejected at 5%, and how often intervals miss."""
    table, uneven, rates = simulate(seed, groups, size), simulate(seed, groups, size, 0.5), {}
    for outcome, family in (("count", "poisson"), ("cbind(hits, 10 - hits)", "binomial")):
        fit = tierfit.fit(table, outcome + RIGHT, family=family, method="laplace")
        rates[f"overdispersion, {family}"] = _rejects(
            overdispersion(fit, checks.OverdispersionRequest()).p_value
        )
    for name, data in (("proportional odds", table), ("the same, uneven thresholds", uneven)):
        fit = tierfit.fit(data, "grade" + RIGHT, family="ordinal")
        rates[name] = _rejects(
            proportional_odds(fit, checks.ProportionalOddsRequest()).overall.p_value
        )
    fresh = simulate(seed + 10**6, groups, size).assign(g=-1)
    for outcome in ("y", "passed"):
        fit = tierfit.fit(table, outcome + RIGHT, family=FAMILIES[outcome])
        for name, rows in (("own group", table), ("new group", fresh)):
            (found,) = predictions(fit, asks.PredictionsRequest(scale="link"), rows).predicted
            rates[f"{FAMILIES[outcome]}, {name}"] = (
                1.0 - rows.eta.between(found.lower, found.upper).mean()
            )
    return rates


def _rejects(p_value: float | None) -> float:
    return np.nan if p_value is None else float(p_value < 0.05)


def sizes(replicates: int) -> None:
    for groups, size in ((15, 20), (60, 10)):
        rates = pd.DataFrame([error_rates(seed, groups, size) for seed in range(replicates)])
        print(f"{groups} groups of {size}\n{rates.agg(['mean', 'count']).T.round(3)}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["speed"]:
        speed()
    else:
        sizes(int(sys.argv[2]) if sys.argv[2:] else 500)
