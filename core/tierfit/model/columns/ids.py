"""Which ids of two tables are the same, for a join or for predicting new rows."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tierfit.errors import InputError
from tierfit.model.columns.column import Column
from tierfit.model.columns.labels import label_of, numbers_in, plainly
from tierfit.wording import quoted

_PADDED_FRACTION = re.compile(r"(-?\d*\.\d*[1-9])0+")

SharedKeys = tuple[list[str], list[str]]


class Ids(NamedTuple):
    """A column's distinct values, spelt as its file spelt them."""

    labels: Sequence[str]
    column: Column

    @property
    def are_unspelt_numbers(self) -> bool:
        """Whether they were stored as numbers, which cannot tell 1.10 from 1.1."""
        return self.column.values.dtype.kind in "iuf" and self.column.spelling is None

    def codes(self) -> list[str] | None:
        """Return the code behind each label, or None unless they are value labels."""
        codes = self.column.codes
        if self.column.values.dtype.kind in "iuf" or not any(x in codes for x in self.labels):
            return None
        return [label_of(codes.get(label, label)) for label in self.labels]


def shared_keys(name: str, ours: Ids, theirs: Ids) -> SharedKeys:
    """Return a key for each id of either table. Two ids are the same if their keys are.

    Ids match as they are spelt, and labelled ones by their codes.
    """
    our_keys, their_keys = _labels_or_codes(ours, theirs)
    our_keys, their_keys = list(map(plainly, our_keys)), list(map(plainly, their_keys))
    if theirs.are_unspelt_numbers:
        our_keys = _by_value(name, our_keys, their_keys)
    elif ours.are_unspelt_numbers:
        their_keys = _by_value(name, their_keys, our_keys)
    return our_keys, their_keys


def _labels_or_codes(ours: Ids, theirs: Ids) -> tuple[Sequence[str], Sequence[str]]:
    our_codes, their_codes = ours.codes(), theirs.codes()
    if our_codes and their_codes:
        if are_coded_apart(ours.column, theirs.column):
            return ours.labels, theirs.labels
        return our_codes, their_codes
    return _as_met(ours, our_codes, theirs), _as_met(theirs, their_codes, ours)


def are_coded_apart(one: Column, other: Column) -> bool:
    """Return whether each file numbered the same labels on its own, as Stata's `encode` and R do.

    Where the files agree on every code that they share, a label with two codes is two namesakes.
    """
    if all(other.codes.get(label, code) == code for label, code in one.codes.items()):
        return False
    labels = {code: label for label, code in other.codes.items()}
    agreement = [labels[code] == label for label, code in one.codes.items() if code in labels]
    return not (agreement and all(agreement))


def _as_met(ids: Ids, codes: list[str] | None, plain: Ids) -> Sequence[str]:
    """Labelled ids meet plain numbers by their codes, and plain text by whichever it holds."""
    if codes is None:
        return ids.labels
    if not np.isnan(numbers_in(plain.labels)).any():
        return codes
    met = set(plain.labels)
    return codes if len(met.intersection(codes)) > len(met.intersection(ids.labels)) else ids.labels


def _by_value(name: str, spelt: list[str], numbers: list[str]) -> list[str]:
    """Return spelt ids without their final zeros, where a number meets only one of them."""
    met = set(numbers)
    first_spelling: dict[str, str] = {}
    keys = []
    for text in spelt:
        padded = _PADDED_FRACTION.fullmatch(text)
        key = padded[1] if padded and padded[1] in met else text
        if first_spelling.setdefault(key, text) != text:
            raise InputError(
                f"One table stores {quoted(name)} as numbers, so its {key} can be the other's id "
                f"{quoted(first_spelling[key])} or {quoted(text)}. Store the ids as text in both."
            )
        keys.append(key)
    return keys
