"""Simulated pupils with an outcome of each family, and fits of the reference cases."""

import numpy as np
import pandas as pd

import tierfit
from references import data_path

OUTCOMES = {
    "gaussian": "y",
    "binomial": "passed",
    "ordinal": "grade",
    "multinomial": "grade",
    "poisson": "count",
    "negative_binomial": "count",
    "gamma": "cost",
}


def schools(seed=3):
    """30 schools of 4 classes of 6 pupils. `w` belongs to the school; `rater` crosses both."""
    rng = np.random.default_rng(seed)
    row = np.arange(720)
    school, x, w = row // 24, rng.normal(size=720), rng.normal(size=30)[row // 24]
    u, v, c = rng.normal(size=30)[school], rng.normal(size=30)[school], rng.normal(size=120)
    eta = 0.6 * x + 0.4 * w + 0.3 * x * w + 0.8 * u + 0.5 * v * x + 0.5 * c[row // 6]
    latent = eta + rng.logistic(size=720)
    return pd.DataFrame(
        {
            "y": eta + rng.normal(size=720),
            "passed": (latent > 0).astype(int),
            "grade": np.digitize(latent, [-1, 1]),
            "count": rng.poisson(np.exp(eta / 2) * rng.gamma(3, 1 / 3, 720)),
            "x": x,
            "z": rng.normal(size=720),
            "f": rng.choice(["a", "b", "c"], 720),
            "w": w,
            "school": school,
            "class": row // 6,
            "rater": rng.integers(12, size=720),
            "cost": np.exp(eta / 2) * rng.gamma(3, 1 / 3, 720),
        }
    )


def fit_case(case, **options):
    return tierfit.fit(data_path(case), **case["spec"], **options)
