"""Compiling every kernel ahead of the first fit, by fitting tiny models."""

import hashlib
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from tierfit.kernel_cache import cache_directory

# The most used come first.
_MODELS = (
    ("score ~ x + (1 + x | school)", "gaussian", "identity"),
    ("passed ~ x + (1 | school)", "binomial", "logit"),
    ("score ~ x + (1 | school/room)", "gaussian", "identity"),
    ("grade ~ x + (1 | school/room)", "ordinal", "logit"),
    ("grade ~ x + (1 | school)", "poisson", "log"),
    ("score ~ x + (1 | school) + (1 | rater)", "gaussian", "identity"),
    ("passed ~ x + (1 | school) + (1 | rater)", "binomial", "probit"),
    ("grade ~ x + (1 | rater)", "negative_binomial", "log"),
    ("grade ~ x", "multinomial", "logit"),
    ("grade ~ x", "ordinal", "probit"),
    ("passed ~ x", "binomial", "cloglog"),
    ("grade ~ x", "ordinal", "cloglog"),
)


def compile_core() -> None:
    """Compile the kernels, or load them if the cache has them."""
    import numpy as np
    import pandas as pd

    from tierfit.fitting import fit

    random, rows = np.random.default_rng(0), np.arange(120)
    x, school = random.normal(size=rows.size), rows // 12
    score = x + random.normal(size=10)[school] + random.normal(size=rows.size)
    table = pd.DataFrame(
        {"x": x, "school": school, "room": rows // 4, "rater": rows % 7, "score": score}
    )
    table = table.assign(passed=score > 0, grade=np.digitize(score, [-1, 0, 1]))
    for formula, family, link in _MODELS:
        fit(table, formula, family=family, link=link)
    fit(table.assign(w=1.0 + school), _MODELS[0][0], sampling_weights={"school": "w"})
    fit(table, _MODELS[0][0], variance="~ x")
    _marker().touch()


def is_compiled() -> bool:
    """Whether `compile_core` has run to its end for this installation."""
    return _marker().exists()


def _marker() -> Path:
    return cache_directory() / f"complete-{_installation()}"


@cache
def _installation() -> str:
    """Changes with whatever makes Numba compile again: versions, and its sources' place and age."""
    root = Path(__file__).parent
    folders = ("algebra", "estimation", "families")
    files = sorted(file for folder in folders for file in (root / folder).glob("*.py"))
    state = [sys.version, version("numba"), *((str(f), f.stat().st_mtime) for f in files)]
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]
