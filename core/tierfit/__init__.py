"""Multilevel models.

import tierfit
print(tierfit.fit("pupils.csv", "score ~ ses + (1 | school)"))
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tierfit.errors import InputError

if TYPE_CHECKING:
    from tierfit.fitting import Fit, compare, fit

__all__ = ["Fit", "InputError", "compare", "fit"]

# Loaded on first use: Numba and pandas take a second to import, and a web process needs neither.
_HOMES = {"Fit": "tierfit.fitting", "compare": "tierfit.fitting", "fit": "tierfit.fitting"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tierfit' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
