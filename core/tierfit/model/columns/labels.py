"""Values as text, and text as numbers."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from tierfit.arrays import Floats, Ints
from tierfit.wording import listed, quoted

_NUMBER = re.compile(
    r"\s*[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf|infinity)\s*", re.I | re.A
)
_WHOLE_WITH_POINT = re.compile(r"(-?\d+)\.0+")


def label_of(value: object) -> str:
    """Return a value as results and `levels` spell it: 1.0 is `1`, and True is `TRUE`."""
    if isinstance(value, (bool, np.bool_)):
        return "TRUE" if value else "FALSE"
    if isinstance(value, (float, np.floating)):
        return str(value + 0).removesuffix(".0")  # adding 0 turns -0.0 into 0.0
    return str(value)


def numbers_in(labels: Sequence[str]) -> Floats:
    """Return each label's value, or NaN where it is not a plain number."""
    return np.array([float(text) if _NUMBER.fullmatch(text) else np.nan for text in labels])


def sorted_order(labels: Sequence[str]) -> list[int]:
    """Return the positions that put numbers first, by value, and then other text."""
    keys = [
        (value if value == value else np.inf, text)
        for value, text in zip(numbers_in(labels).tolist(), labels, strict=True)
    ]
    return sorted(range(len(keys)), key=keys.__getitem__)


def some_of(labels: Iterable[str]) -> str:
    """Return the first few labels, quoted and listed for a message."""
    return listed([quoted(label) for label in labels])


def places_in(labels: Sequence[str], levels: list[str], by_value: bool) -> Ints:
    """Return each label's position in `levels`, or -1.

    TRUE matches true, and 1.0 matches 1. Only `by_value` does `007` match `7`.
    """
    exact = {level: place for place, level in enumerate(levels)}
    if all(label in exact for label in labels):
        return np.array([exact[label] for label in labels], np.int64)
    loose = {_loosely(level, by_value): place for place, level in enumerate(levels)}
    return np.array(
        [exact.get(label, loose.get(_loosely(label, by_value), -1)) for label in labels]
    )


def _loosely(label: str, by_value: bool) -> str:
    """Return the spelling that a label shares with those that match it."""
    if by_value and _NUMBER.fullmatch(label) and abs(float(label)) < 2**53:
        return label_of(float(label))
    return plainly(label)


def plainly(label: str) -> str:
    """Return a label as `label_of` would spell it, if it is a truth value or such as 12.0."""
    if label.lower() in ("true", "false"):
        return label.upper()
    return whole[1] if (whole := _WHOLE_WITH_POINT.fullmatch(label)) else label
