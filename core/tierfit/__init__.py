"""Multilevel models.

import tierfit
print(tierfit.fit("pupils.csv", "score ~ ses + (1 | school)"))
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tierfit.errors import InputError, ServerError

if TYPE_CHECKING:
    from tierfit.library.fit import Fit, compare
    from tierfit.local import fit, fit_each, power, study
    from tierfit.remote.connection import connect
    from tierfit.tables.overview import describe_table
    from tierfit.tables.prepare import prepare
    from tierfit.tables.read import read_table

__all__ = [
    "Fit",
    "InputError",
    "ServerError",
    "compare",
    "connect",
    "describe_table",
    "fit",
    "fit_each",
    "power",
    "prepare",
    "read_table",
    "study",
]

# Loaded on first use: Numba and pandas take a second to import, and a web process needs neither.
_HOMES = {
    "Fit": "tierfit.library.fit",
    "compare": "tierfit.library.fit",
    "connect": "tierfit.remote.connection",
    "fit": "tierfit.local",
    "fit_each": "tierfit.local",
    "power": "tierfit.local",
    "study": "tierfit.local",
    "describe_table": "tierfit.tables.overview",
    "prepare": "tierfit.tables.prepare",
    "read_table": "tierfit.tables.read",
}


# A type checker that saw this function would let any misspelt name pass.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'tierfit' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_HOMES[name]), name)
        return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
