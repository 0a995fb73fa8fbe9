"""Small simulated tables for every family and structure."""

import numpy as np
import pandas as pd

from tierfit.families import FAMILIES

FAMILY_LINKS = [(name, link) for name, family in FAMILIES.items() for link in family.links]
COMPILED_LINKS = [(name, link) for name, link in FAMILY_LINKS if not FAMILIES[name].is_linear]


def simulate(family, seed=0, n_groups=12, size=14):
    """Pupils in rooms `h` in schools `g` in districts `d`, crossed with raters `c`."""
    rng = np.random.default_rng(seed)
    g = np.repeat(np.arange(n_groups), 2 + rng.poisson(size - 2, n_groups))
    n, x, w = g.size, rng.normal(size=g.size), rng.normal(size=n_groups)[g]
    h, c = 3 * g + rng.integers(3, size=n), rng.integers(7, size=n)

    def predictor():
        eta = 0.5 * x + 0.3 * w + rng.normal(0, 0.8, n_groups)[g] + rng.normal(0, 0.5, 7)[c]
        return eta + rng.normal(0, 0.5, n_groups)[g] * x + rng.normal(0, 0.5, 3 * n_groups)[h]

    eta = predictor()
    if family == "gaussian":
        y = eta + rng.normal(size=n)
    elif family in ("binomial", "ordinal"):
        y = np.digitize(eta + rng.logistic(size=n), [0] if family == "binomial" else [-1, 0, 1.2])
    elif family == "multinomial":
        y = (np.array([0 * eta, eta, predictor()]) + rng.gumbel(size=(3, n))).argmax(axis=0)
    elif family in ("poisson", "negative_binomial"):
        spread = rng.gamma(2.0, 0.5, n) if family == "negative_binomial" else 1.0
        y = rng.poisson(np.exp(0.5 + eta / 2) * spread)
    elif family == "gamma":
        y = np.exp(eta) * rng.gamma(3.0, 1 / 3, n)
    else:
        raise NotImplementedError(f"Add an outcome for the {family} family here.")
    return pd.DataFrame({"y": y, "x": x, "w": w, "g": g, "h": h, "c": c, "d": g // 3})
