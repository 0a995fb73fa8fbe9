"""Simulated data of every family, for the tests of predictions and diagnostics."""

from functools import cache

import numpy as np
import pandas as pd

import tierfit

OUTCOMES = {
    "gaussian": "y",
    "binomial": "passed",
    "ordinal": "grade",
    "multinomial": "grade",
    "poisson": "count",
    "negative_binomial": "spread",
    "gamma": "cost",
}


def survey(seed=1, schools=24, size=15):
    """Three classes a school, and raters who cross them. The rows are in no order."""
    rng = np.random.default_rng(seed)
    n = schools * size
    school = rng.permutation(np.arange(n) // size)
    room, rater = school * 3 + rng.integers(3, size=n), rng.integers(8, size=n)
    x, w = rng.normal(size=n), rng.normal(size=schools)[school]
    f = rng.choice(["a", "b", "c"], n)
    eta = 0.5 * x + 0.3 * w + 0.4 * x * w + 0.5 * (f == "b")
    for codes, sd in ((school, 0.7), (room, 0.5), (rater, 0.4)):
        eta += rng.normal(0, sd, codes.max() + 1)[codes]
    eta += rng.normal(0, 0.4, schools)[school] * x
    latent = eta + rng.logistic(size=n)
    return pd.DataFrame(
        {
            "y": eta + rng.normal(size=n),
            "passed": (latent > 0).astype(int),
            "grade": np.digitize(latent, [-0.8, 0.8]),
            "count": rng.poisson(np.exp(eta / 2 + 1)),
            "spread": rng.poisson(np.exp(eta / 2 + 1) * rng.gamma(2, 0.5, n)),
            "hits": rng.binomial(12, 1 / (1 + np.exp(-eta))),
            "x": x,
            "w": w,
            "z": rng.uniform(1, 3, n),
            "f": f,
            "h": rng.random(n) < 0.3,
            "school": school,
            "room": room,
            "rater": rater,
            "cost": np.exp(eta / 2) * rng.gamma(3, 1 / 3, n),
        }
    )


@cache
def model(family="gaussian", right="x * w + f + (1 | school)", **options):
    return tierfit.fit(survey(), f"{OUTCOMES[family]} ~ {right}", family=family, **options)


def numbers(column):
    return np.array(column, float)


def note_codes(result):
    return [note.code for note in result.notes]
