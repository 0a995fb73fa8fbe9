"""A small table with a model of each family and structure, for running every analysis."""

import io
from functools import cache

import numpy as np
import pandas as pd
import pytest

from tierfit import InputError
from tierfit.analyses import ANALYSES
from tierfit_backend.datasets.example import example_csv

_ORDER = {"motivation": ["low", "medium", "high"]}
_FIXED = "~ ses * sex"
SPECS = {
    "gaussian": {"formula": f"score {_FIXED} + (1 + ses | school)"},
    "binomial": {"formula": f"passed {_FIXED} + (1 | school)", "family": "binomial"},
    "ordinal": {
        "formula": f"motivation {_FIXED} + (1 | school)",
        "family": "ordinal",
        "levels": _ORDER,
    },
    "multinomial": {
        "formula": f"motivation {_FIXED} + (1 | school)",
        "family": "multinomial",
        "method": "laplace",
    },
    "poisson": {"formula": f"absences {_FIXED} + (1 | school)", "family": "poisson"},
    "negative_binomial": {
        "formula": f"absences {_FIXED} + (1 | school)",
        "family": "negative_binomial",
    },
    "gamma": {"formula": f"score {_FIXED} + (1 | school)", "family": "gamma"},
    "three levels": {
        "formula": f"passed {_FIXED} + (1 | school/class)",
        "family": "binomial",
        "method": "laplace",
    },
    "three levels by quadrature": {
        "formula": "passed ~ ses + (1 | school/class)",
        "family": "binomial",
        "quadrature_points": 3,
    },
    "crossed": {"formula": f"score {_FIXED} + (1 | school) + (1 | rater)"},
    "crossed counts": {
        "formula": f"absences {_FIXED} + (1 | school) + (1 | rater)",
        "family": "poisson",
    },
    "single level": {"formula": f"passed {_FIXED}", "family": "binomial"},
    "pql": {"formula": f"passed {_FIXED} + (1 | school)", "family": "binomial", "method": "pql"},
    "em": {"formula": "score ~ 1 + (1 | school)", "method": "em"},
}


@cache
def pupils_csv():
    table = pd.read_csv(io.BytesIO(example_csv())).iloc[:1200:2]
    rows = np.arange(len(table))
    table = table.assign(rater=rows % 11, ses=table.ses.where(rows % 97 > 0))
    return table.to_csv(index=False).encode()


def outcome_of(fit, name):
    """The usual request's result as JSON, or the reason for refusing it."""
    try:
        return ANALYSES[name].run(fit, ANALYSES[name].request()).model_dump(mode="json")
    except InputError as error:
        return str(error)


def assert_same(found, expected, where=""):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), where
        for key in expected:
            assert_same(found[key], expected[key], f"{where}.{key}")
    elif isinstance(expected, list):
        for ours, theirs in zip(found, expected, strict=True):
            assert_same(ours, theirs, where)
    elif found != expected:
        assert found == pytest.approx(expected, rel=1e-8, abs=1e-10), where
