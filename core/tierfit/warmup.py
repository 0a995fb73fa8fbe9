"""Compiling every kernel ahead of the first fit, by fitting tiny models."""

from collections.abc import Iterator

from tierfit.families import FAMILIES, Support
from tierfit.kernel_cache import is_complete, mark_complete

# Every structure of groups, the most used first.
_MODELS = (
    ("score ~ x + (1 + x | school)", "gaussian", "identity"),
    ("passed ~ x + (1 | school)", "binomial", "logit"),
    ("score ~ x + (1 | school/room)", "gaussian", "identity"),
    ("grade ~ x + (1 | school/room)", "ordinal", "logit"),
    ("grade ~ x + (1 | school)", "poisson", "log"),
    ("score ~ x + (1 | school) + (1 | rater)", "gaussian", "identity"),
    ("passed ~ x + (1 | school) + (1 | rater)", "binomial", "probit"),
    ("grade ~ x + (1 | rater)", "negative_binomial", "log"),
)
_OUTCOMES = {Support.REAL: "score", Support.POSITIVE: "amount", Support.SUCCESSES: "passed"}


def compile_core() -> None:
    """Compile the kernels, or load them if the cache has them."""
    import numpy as np
    import pandas as pd

    from tierfit.fitting import fit_new_model
    from tierfit.model.spec import parse_spec

    random, rows = np.random.default_rng(0), np.arange(120)
    x, school = random.normal(size=rows.size), rows // 12
    score = x + random.normal(size=10)[school] + random.normal(size=rows.size)
    table = pd.DataFrame(
        {"x": x, "school": school, "room": rows // 4, "rater": rows % 7, "score": score}
    )
    table = table.assign(
        passed=score > 0, grade=np.digitize(score, [-1, 0, 1]), amount=np.exp(score), w=1.0 + school
    )

    def fit(formula: str, **keys: object) -> None:
        fit_new_model(table, parse_spec(formula=formula, **keys))

    for formula, family, link in (*_MODELS, *_other_links()):
        fit(formula, family=family, link=link)
    fit(_MODELS[0][0], sampling_weights={"school": "w"})
    fit(_MODELS[0][0], variance="~ x")
    mark_complete()


def _other_links() -> Iterator[tuple[str, str, str]]:
    """Yield a model without groups for each family and link that `_MODELS` leaves out."""
    covered = {(family, link) for _, family, link in _MODELS}
    for family in FAMILIES.values():
        outcome = _OUTCOMES.get(family.support, "grade")
        for link in family.links:
            if (family.name, link) not in covered:
                yield f"{outcome} ~ x", family.name, link


def is_compiled() -> bool:
    """Whether `compile_core` has filled the cache for this installation and this processor."""
    return is_complete()
