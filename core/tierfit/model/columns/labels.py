"""Values as text, and text as numbers."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from tierfit.arrays import Floats
from tierfit.wording import listed, quoted

_NUMBER = re.compile(
    r"\s*[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf|infinity)\s*", re.I | re.A
)


def label_of(value: object) -> str:
    """A value as results and `levels` spell it: 1.0 is `1`, and True is `TRUE`."""
    if isinstance(value, (bool, np.bool_)):
        return "TRUE" if value else "FALSE"
    if isinstance(value, (float, np.floating)):
        return str(value + 0).removesuffix(".0")  # adding 0 turns -0.0 into 0.0
    return str(value)


def numbers_in(labels: Sequence[str]) -> Floats:
    """Each label's value, or NaN where it is not a plain number."""
    return np.array([float(text) if _NUMBER.fullmatch(text) else np.nan for text in labels])


def sorted_order(labels: Sequence[str]) -> list[int]:
    """Positions that put numbers first, by value, and then other text."""
    keys = [
        (value if value == value else np.inf, text)
        for value, text in zip(numbers_in(labels).tolist(), labels, strict=True)
    ]
    return sorted(range(len(keys)), key=keys.__getitem__)


def some_of(labels: Iterable[str]) -> str:
    """The first few values, for a message."""
    return listed([quoted(label) for label in labels])
