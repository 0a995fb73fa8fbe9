"""Generated designs, each with one model written in several equivalent ways."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tierfit.families import FAMILIES

STRUCTURES = {
    "two levels": "",
    "three levels": " + (1 | g:room)",
    "crossed": " + (1 | rater)",
    "weights": "",
}
# Ways to write what varies within groups, and to write its random slopes.
NUMBER = ["x", "I(x - 3)", "scale(x)", "x_copy"]
ARMS = ["t", "I(t - 0.5)", "factor(t)", "t_name"]
FACTOR = ["f", "f_other", "(linear + bent)"]
CURVE = ["poly(x, 2)", "(x + I(x^2))", "(center(x) + I(center(x)^2))"]
SLOPES = {
    "number": (NUMBER, [f"1 + {x}" for x in NUMBER]),
    "arms": (ARMS, [*(f"1 + {t}" for t in ARMS), "0 + factor(t)", "0 + t + I(1 - t)"]),
    "factor": (FACTOR, [*(f"1 + {f}" for f in FACTOR), "0 + f"]),
    "one contrast": (FACTOR, ["1 + linear", "1 + I(2 * linear + 1)"]),
    "curve": (CURVE, [f"1 + {x}" for x in CURVE]),
    "straight part": ([*CURVE[:2]], ["1 + x", "1 + poly(x, 2)[1]"]),
    "two slopes": (
        ["(x + t)", "(I(x + t) + I(x - t))", "(x_copy + t_name)"],
        ["1 + x + t", "1 + I(x + t) + I(x - t)", "0 + factor(t) + I(x - 3)"],
    ),
    "none": (NUMBER, ["1"]),
}
GROUP_LEVEL = ["w", "I(w + 5)", "center(w)"]
COVARIATE = ["z + mean(z, g)", "center(z, g) + mean(z, g)", "z + center(z, g)"]
# The fixed part, from what has a random slope, a group-level predictor and a covariate.
FIXED_PARTS = [
    "{slope} * {w}",
    "{slope} + {w}",
    "{slope} * {w} + sector + {z}",
    "{slope} + {w} + {z}",
    "{slope} * sector + {w} + v",
]


class Case(NamedTuple):
    table: pd.DataFrame
    formulas: list[str]
    keys: dict


def design_table(random, family):
    """Pupils in rooms in schools `g`, crossed with raters, with every variance well above zero."""
    n_groups = int(random.integers(9, 14))
    g = np.repeat(np.arange(n_groups), 60 + random.poisson(20, n_groups))
    n = g.size
    room, rater, t, f = (random.integers(count, size=n) for count in (3, 15, 2, 3))
    x = random.normal(size=n) + 0.5 * random.normal(size=n_groups)[g]

    def predictor():
        columns = np.array([np.ones(n), x, 0.4 * x * x, t - 0.5, f - 1.0, f == 1])
        effects = (random.normal(0, 0.6, (6, n_groups))[:, g] * columns).sum(axis=0)
        rooms = random.normal(0, 0.6, (n_groups, 3))[g, room]
        return 0.3 * x + effects + rooms + random.normal(0, 0.5, 15)[rater]

    eta = predictor()
    outcomes = {
        "gaussian": lambda: eta + random.normal(size=n),
        "binomial": lambda: random.binomial(6, 1 / (1 + np.exp(-eta))),
        "ordinal": lambda: np.digitize(1.5 * eta + random.logistic(size=n), [-1.5, 0, 1.5]),
        "multinomial": lambda: random.gumbel([0 * eta, eta, predictor()]).argmax(axis=0),
        "poisson": lambda: random.poisson(np.exp(1.5 + eta / 2)),
        "gamma": lambda: np.exp(eta / 2) * random.gamma(8, 1 / 8, n),
        "negative_binomial": lambda: random.poisson(
            np.exp(2 + eta / 2) * random.gamma(8, 1 / 8, n)
        ),
    }
    columns = {
        "y": outcomes[family](),
        "g": g,
        "room": room,
        "rater": rater,
        "x": x,
        "x_copy": x.copy(),
        "t": t,
        "t_name": np.where(t, "drug", "placebo"),
        "f": np.array(list("abc"))[f],
        "f_other": np.array(list("cab"))[f],
        "linear": f - 1.0,
        "bent": (f == 1) - 1 / 3,
        "w": random.normal(size=n_groups)[g],
        "sector": np.where(g % 2, "public", "private"),
        "v": random.normal(size=(n_groups, 3))[g, room],
        "z": random.normal(size=n) + random.normal(size=n_groups)[g],
        "weight": random.uniform(1, 3, n_groups)[g],
    }
    return pd.DataFrame(columns).sample(frac=1, random_state=random)


def generate(family, variant, n_spellings=3):
    """The variants take the structures and kinds of slope in turn."""
    # Families that join the registry later leave the earlier ones' data as they are.
    seed = 6 * variant + list(FAMILIES).index(family)
    random, structure = np.random.default_rng(seed), list(STRUCTURES)[variant % 4]
    # A multinomial model has every effect twice, which so few groups cannot bear for long.
    kinds = ["number", "arms", "none"] if family == "multinomial" else list(SLOPES)
    slopes, random_parts = SLOPES[kinds[(seed + variant // 4) % len(kinds)]]
    template, formulas = random.choice(FIXED_PARTS), []
    outcome = "cbind(y, 6 - y)" if family == "binomial" else "y"
    for k in range(n_spellings):
        # The first is the plainest way.
        choices = (slopes, GROUP_LEVEL, COVARIATE, random_parts, ["", "0 + "])
        slope, w, z, effects, start = (random.choice(ways) if k else ways[0] for ways in choices)
        fixed = template.format(slope=slope, w=w, z=z)
        if not ("sector" in fixed or slope in ("f", "f_other", "factor(t)", "t_name")):
            start = ""  # only a factor's cell means can stand for the intercept
        formulas.append(f"{outcome} ~ {start}{fixed} + ({effects} | g){STRUCTURES[structure]}")
    keys = {"family": family}
    if family != "gaussian" and structure != "crossed":
        keys["quadrature_points"] = 1  # a grid of more points would turn with the effects
    if structure == "weights":
        keys["sampling_weights"] = {"g": "weight"}
    return Case(design_table(random, family), formulas, keys)


def recoding(fit, other):
    """The weights that give the coefficients of `fit` from those of `other`."""
    ours, theirs = (
        np.column_stack(
            [
                np.ones(model.design.n_obs) if values is None else values
                for values in model.design.fixed.only(model.estimates.kept).values
            ]
        )
        for model in (fit, other)
    )
    weights = np.linalg.lstsq(ours, theirs)[0]
    assert np.allclose(ours @ weights, theirs), "The two are not the same model."
    weights[np.abs(weights) < 1e-10] = 0.0
    if count := fit.design.n_thresholds:
        thresholds = np.hstack([np.eye(count), -weights[:1, 1:].repeat(count, axis=0)])
        return np.vstack([thresholds, np.pad(weights[1:, 1:], ((0, 0), (count, 0)))])
    return np.kron(np.eye(fit.design.n_mean_predictors), weights)
