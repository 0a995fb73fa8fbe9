"""All that can be computed from a fit, for tests that must hold of every figure."""

from contextlib import suppress

import tierfit
from tierfit.analyses import ANALYSES

KINDS = ("residual", "wang", "parametric", "case", "wild")


def every_result(fit, kinds=KINDS):
    """Return the results of the fit, its analyses and its bootstraps, less those refused."""
    results = {"fit": fit.result}
    for name, analysis in ANALYSES.items():
        with suppress(tierfit.InputError):
            results[name] = analysis.run(fit, analysis.request())
    for kind in kinds:
        with suppress(tierfit.InputError):
            results[kind] = fit.bootstrap(kind=kind, replicates=5, seed=1)
    return results


def numbers_of(value, path=""):
    """Yield every float in a dumped result, with the keys that lead to it."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from numbers_of(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from numbers_of(item, path)
    elif isinstance(value, float):
        yield path, value
