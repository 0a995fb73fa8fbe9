"""The published studies that tierfit repeats."""

from collections.abc import Callable
from itertools import product
from typing import Any

from tierfit.errors import InputError
from tierfit.schemas.studies import StudyRequest
from tierfit.simulation.studies.plan import parse_study


def preset(name: str, **changes: Any) -> StudyRequest:
    """Return the request for a published study.

    The keywords replace the request's keys, such as `replicates` or `seed`.
    """
    if name not in PRESETS:
        raise InputError(f"There is no preset '{name}'. Choose from: {', '.join(PRESETS)}.")
    return parse_study(PRESETS[name]() | changes)


def _kamali() -> dict[str, Any]:
    return {
        "generator": {
            "formula": "y ~ z * x + (1 + x | group)",
            "family": "binomial",
            "groups": 60,
            "predictors": {"x": {}, "z": {"level": "group"}},
            "keep_predictors": True,
            "coefficients": {"(Intercept)": -1.8, "z": -1.2, "x": -0.5, "z:x": 0.75},
            "variances": {"group": [0.85, 0.15]},
        },
        "conditions": [
            {"variances.group": [0.995, 0.005], "effects": "normal"},
            {"variances.group": [0.85, 0.15], "effects": "normal"},
            {"variances.group": [0.85, 0.15], "effects": "t"},
        ],
        "grid": {"size": [10, 60]},
        "estimators": [{"single_level": True}, {"method": "mql", "z_tests": True}, {}],
        "replicates": 1000,
        "seed": 1992,
    }


def _bassiri() -> dict[str, Any]:
    """Return Bassiri's (1988) study: a fractional factorial with 128 of 512 combinations.

    Every pair of factors is in balance.
    """
    rho = (0.25, 0.75)
    return {
        "generator": {"kind": "bassiri"},
        "conditions": [
            {
                "groups": (10, 30, 60, 150)[2 * a + b],
                "size": (5, 25, 60, 150)[2 * c + d],
                "icc": (0.1, 0.25)[e],
                "slope_ratio": (0.1, 0.5)[f],
                "rho_xy": rho[g],
                "rho_intercept": rho[a ^ c ^ e ^ f ^ g],
                "rho_slope": rho[b ^ d ^ e ^ f ^ g],
            }
            for a, b, c, d, e, f, g in product((0, 1), repeat=7)
        ],
        "estimators": [{"method": "em", "z_tests": True}, {}],
        "replicates": 5,
        "other_alphas": [0.01, 0.1],
        "seed": 1988,
    }


def _wang() -> dict[str, Any]:
    """Return the study of Wang, Song and Wang (2017).

    The paper gives neither the variances nor the predictors' distributions.
    """
    formula = "y ~ x + x:z + (1 + x | group)"
    rspl = {"method": "pql", "reml": True}
    published = {"kind": "wang", "replicates": 500, "interval": "normal"}
    return {
        "generator": {
            "kind": "subsample",
            "model": {"formula": formula, "family": "binomial", **rspl},
            "population": {
                "formula": formula,
                "family": "binomial",
                "groups": 50,
                "size": 50,
                "predictors": {"x": {}, "z": {"level": "group"}},
                "coefficients": {"(Intercept)": 0.306, "x": -1.125, "x:z": 1.146},
                "variances": {"group": [1.0, 0.5]},
            },
        },
        "grid": {"groups": [10, 15, 20]},
        "estimators": [
            {"name": "RSPL, z", "z_tests": True, **rspl},
            {"name": "RSPL, t", **rspl},
            {"name": "RSPL, bootstrap", "bootstrap": published, "bootstrap_mean": True, **rspl},
            {},
        ],
        "replicates": 500,
        "seed": 2017,
    }


PRESETS: dict[str, Callable[[], dict[str, Any]]] = {
    "kamali": _kamali,
    "bassiri": _bassiri,
    "wang": _wang,
}
