"""Values as text, and text as numbers."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from tierfit.arrays import Floats

_NUMBER = re.compile(
    r"\s*[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf|infinity)\s*", re.I | re.A
)


def label_of(value: object) -> str:
    """A value as results and `levels` spell it: 1.0 is `1`, and True is `TRUE`."""
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float | np.floating):
        return str(value + 0).removesuffix(".0")  # adding 0 turns -0.0 into 0.0
    return str(value)


def numbers_in(labels: Sequence[str]) -> Floats:
    """Each label's value, or NaN where it is not a plain number."""
    return np.array([float(text) if _NUMBER.fullmatch(text) else np.nan for text in labels])


def sorted_order(labels: Sequence[str]) -> list[int]:
    """Positions that put numbers first, by value, and then text alphabetically."""
    keys = [
        (value if value == value else np.inf, text.casefold(), text)
        for value, text in zip(numbers_in(labels).tolist(), labels, strict=True)
    ]
    return sorted(range(len(keys)), key=keys.__getitem__)


def shown(label: str) -> str:
    """A value in a message."""
    return f"'{label[:40]}…'" if len(label) > 40 else f"'{label}'"


def listed(labels: Iterable[str], most: int = 8) -> str:
    """The first few values, for a message."""
    first = [shown(label) for label in islice(labels, most + 1)]
    return ", ".join(first[:most]) + (", …" if len(first) > most else "")
