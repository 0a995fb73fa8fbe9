"""Seeded tables and specifications that cover every family, link and part of a model."""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from tierfit.families import FAMILIES
from tierfit.model.formula.syntax import quote

ODD_NAMES = [
    *("test score", "Größe", "学校", "a`b", 'say "hi"', "it's", "two\nlines", "back\\slash"),
    *("data", "pi", "if", "T", "2nd", "x.1", "x_1", "weights", "row", "#", "😀", "a:b", "%s"),
]
ODD_LABELS = ["männlich", "NA ", "a\nb", 'q"q', "`", "10", "9", "Z", "a\\b", "学", "x:y", "=1+1"]

FIXED = [
    "{x} + {f}",
    "{x} * {f}",
    "{x}:{z} + {x}:{f}",
    "0 + {f} + {x}",
    "{x} + {f}:{flag}",
    "{f} / {x}",
    "center({x}, {school}) + mean({x}, {school})",
    "scale({x}) * {flag} + center({z})",
    "poly({x}, 2) + factor({time})",
    "ns({z}, 3) + {x}",
    "{x} + I({z} > 0 & {flag} == TRUE | {x} < -1) + round({z}, 1)",
    "{x} + I(2 * {x} + 1) + log({hours})",
    "{x} + ifelse({z} > 0, sqrt({z}), 0) + factor({z} > 1)",
]
# Each structure's random terms, and what its effects add to the linear predictor.
GROUPS = {
    "none": ("", ()),
    "intercept": ("(1 | {school})", ("school",)),
    "slope": ("({x} | {school})", ("school", "slope")),
    "uncorrelated": ("({x} || {school})", ("school", "slope")),
    "uncorrelated_factor": ("({flag} || {school})", ("school", "flag_slope")),
    "slope_alone": ("(0 + {x} | {school})", ("slope",)),
    "three_levels": ("(1 | {school}/{room})", ("school", "room")),
    "crossed": ("(1 | {school}) + (1 | {rater})", ("school", "rater")),
}
_SCHOOLS, _ROOMS, _TIMES, _RATERS = 24, 3, 5, 9


class Case(NamedTuple):
    """`extras` are the parts beyond the formula's terms, such as `offset` or `ar1`."""

    family: str
    link: str
    groups: str
    extras: tuple[str, ...] = ()

    def __str__(self):
        return "-".join([self.family, self.link, self.groups, *self.extras])


def plain_cases():
    """Every family and link with every structure of groups."""
    pairs = [(name, link) for name, family in FAMILIES.items() for link in family.links]
    return [Case(*pair, groups) for pair, groups in product(pairs, GROUPS)]


def generate(case, seed):
    """Return a table, and the keywords of a fit to it."""
    rng = np.random.default_rng([seed, *str(case).encode()])
    table, effects = _predictors(rng)
    random_terms, varying = GROUPS[case.groups]
    predictor = 0.4 * table.x + 0.3 * table.flag + sum(effects[name] for name in varying)
    if "offset" in case.extras:
        predictor += np.log(table.hours)
    labels = rng.permutation(ODD_LABELS)
    for column in ("y", "y2"):
        table[column] = _outcome(case, predictor.to_numpy(), table, labels, rng)
    table.loc[rng.choice(len(table), 6), "x"] = np.nan

    odd = rng.choice(ODD_NAMES, 6, replace=False).tolist()
    names = dict(zip(table, table, strict=True))
    names |= dict(zip(rng.choice(list(table), 6, replace=False), odd, strict=True))
    quoted = {column: quote(name) for column, name in names.items()}
    outcome = "cbind({y}, {trials} - {y})" if "trials" in case.extras else "{y}"
    terms = [rng.choice(FIXED), random_terms]
    if "offset" in case.extras:
        terms.append("offset(log({hours}))")
    formula = f"{outcome} ~ {' + '.join(filter(None, terms))}".format(**quoted)
    keys = {"formula": formula, "family": case.family, "link": case.link}
    return table.rename(columns=names), keys | _options(case, names, quoted, rng)


def _predictors(rng):
    school, room, time = np.indices([_SCHOOLS, _ROOMS, _TIMES]).reshape(3, -1)
    n_rows, rooms = school.size, school * _ROOMS + room
    rater = rng.integers(_RATERS, size=n_rows)
    table = pd.DataFrame(
        {
            "x": rng.normal(size=n_rows),
            "z": rng.normal(size=n_rows).round(2),
            "f": rng.choice(rng.choice(ODD_LABELS, 3, replace=False), n_rows),
            "flag": rng.random(n_rows) < 0.5,
            "hours": rng.uniform(0.5, 2, n_rows),
            "trials": rng.integers(1, 7, n_rows),
            "time": time,
            "school": [f"{k % 3}.{10 ** (k // 3)}" for k in school],
            "room": room,
            "rater": rater,
            "w_row": rng.uniform(0.5, 2, n_rows),
            "w_room": rng.uniform(1, 2, _SCHOOLS * _ROOMS)[rooms],
            "w_school": rng.uniform(1, 3, _SCHOOLS)[school],
        }
    )
    effects = {
        "school": rng.normal(0, 0.9, _SCHOOLS)[school],
        "slope": rng.normal(0, 0.6, _SCHOOLS)[school] * table.x,
        "flag_slope": rng.normal(0, 0.8, _SCHOOLS)[school] * table.flag,
        "room": rng.normal(0, 0.7, _SCHOOLS * _ROOMS)[rooms],
        "rater": rng.normal(0, 0.7, _RATERS)[rater],
    }
    return table, effects


def _outcome(case, predictor, table, labels, rng):
    n_rows = predictor.size
    if case.family == "gaussian":
        noise = rng.normal(size=n_rows)
        return predictor + (noise + 0.5 * np.roll(noise, 1)) * np.exp(0.2 * table.z)
    if case.family == "poisson":
        return rng.poisson(np.exp(predictor))
    if case.family == "negative_binomial":
        return rng.poisson(np.exp(predictor + 0.5) * rng.gamma(2, 0.5, n_rows))
    if case.family == "gamma":
        return np.exp(predictor) * rng.gamma(3, 1 / 3, n_rows)
    if "trials" in case.extras:
        return rng.binomial(table.trials, 1 / (1 + np.exp(-predictor)))
    if case.family == "multinomial":
        other = 0.5 * predictor + rng.normal(0, 0.9, _SCHOOLS).repeat(_ROOMS * _TIMES)
        utilities = np.array([0 * predictor, predictor, other]) + rng.gumbel(size=(3, n_rows))
        return labels[utilities.argmax(axis=0)]
    cuts = [0] if case.family == "binomial" else [-1, 0.2, 1.5]
    codes = np.digitize(predictor + rng.logistic(size=n_rows), cuts)
    return pd.Categorical.from_codes(codes, labels[: len(cuts) + 1], ordered=True)


def _options(case, names, quoted, rng):
    options = {}
    if "weights" in case.extras:
        levels = {"observation": "w_row"}
        if case.groups != "none":
            levels[names["school"]] = "w_school"
        if case.groups == "three_levels":
            levels[names["room"]] = "w_room"
        options["sampling_weights"] = {level: names[column] for level, column in levels.items()}
        options["weight_kind"] = rng.choice(["conditional", "total"])
        options["weight_scaling"] = rng.choice(["size", "effective", "none"])
    elif case.family == "gaussian":
        options["method"] = rng.choice(["reml", "ml"])
    if case.family != "gaussian":
        options["method"] = "laplace"
    if "agq" in case.extras:
        options |= {"method": "agq", "quadrature_points": 11}
    if "few_points" in case.extras:
        options |= {"method": "agq", "quadrature_points": 3}
    if "reml" in case.extras:
        options["reml"] = True
    for method in {"auto", "em", "mql", "pql"}.intersection(case.extras):
        options["method"] = method
    if "variance" in case.extras:
        options["variance"] = rng.choice(["{z}", "{f} + center({z})", "{z}:{flag}"]).format(
            **quoted
        )
    if "ar1" in case.extras:
        options["ar1"] = names["time"]
    if "pooled" in case.extras:
        options["plausible_values"] = {names["y"]: [names["y"], names["y2"]]}
    return options
