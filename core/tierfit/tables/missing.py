"""Missing marks: those that the reading options declare or keep, and where they stand."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tierfit.errors import InputError
from tierfit.tables import strings
from tierfit.tables.options import ReadOptions
from tierfit.wording import quoted

_SEPARATOR = re.compile(r";|(?<!\d),|,(?!\d+\s*(?:[;,\s]|$))")
_WITH_COMMA = re.compile(r"(-?\d+),(\d+)")
_NUMBERS = re.compile(r"-?[\d.,]+(\s+-?[\d.,]+)+")


@dataclass(frozen=True)
class DeclaredMarks:
    """What the options say about one column."""

    missing: frozenset[str]
    kept: frozenset[str]

    def applied_to(self, usual: frozenset[str]) -> frozenset[str]:
        """Return the usual marks with those that are declared, and without those that are kept."""
        return (usual | self.missing) - self.kept


NO_MARKS = DeclaredMarks(frozenset(), frozenset())


def declared_marks(
    options: ReadOptions, names: list[str], *, decimal_commas: bool
) -> dict[str, DeclaredMarks]:
    """Return each column's marks. `decimal_commas` says whether the file has those."""
    missing, kept = (
        _by_column(option, split_marks(text, decimal_commas=decimal_commas), names)
        for option, text in (("missing", options.missing), ("not_missing", options.not_missing))
    )
    return {name: DeclaredMarks(frozenset(missing[name]), frozenset(kept[name])) for name in names}


def split_marks(text: str | None, *, decimal_commas: bool = True) -> list[str]:
    """Return the marks in a list such as `-99; -98` or `-99, age=999`, numbers with a point.

    Semicolons and commas separate marks, and spaces separate numbers. A comma between two digits
    is a decimal mark if the list has another separator, and is refused where it could be either.
    """
    text = (text or "").replace("−", "-")
    is_separated = re.search(r";|,\s", text) is not None
    marks = []
    for entry in map(str.strip, _SEPARATOR.split(text)):
        column, equals, mark = (part.strip() for part in entry.rpartition("="))
        parts = mark.split() if _NUMBERS.fullmatch(mark) else [mark]
        for part in filter(None, parts):
            first, *others = _at_inner_commas(part, is_separated, decimal_commas)
            marks += [column + equals + first, *others]
    return marks


def bare_marks(text: str | None) -> list[str]:
    """Return whatever a list may mean as a mark, for any column, before the file is known."""
    entries = [entry.rpartition("=")[2].strip() for entry in re.split("[;,]", text or "")]
    return [*entries, *(word for entry in entries for word in entry.split())]


def _at_inner_commas(mark: str, is_separated: bool, decimal_commas: bool) -> list[str]:
    if not (number := _WITH_COMMA.fullmatch(mark)):
        return mark.split(",")
    whole, fraction = number.groups()
    is_zeros = not fraction.strip("0")
    if decimal_commas and (is_separated or is_zeros):
        return [whole if is_zeros else f"{whole}.{fraction}"]
    if decimal_commas or is_zeros:
        raise InputError(
            f"{mark} can be one missing code or two. Write {whole}.{fraction} for one, or "
            f"{whole}; {fraction} for two."
        )
    return [whole, fraction]


def without_marks(
    entries: pa.Array, marks: frozenset[str], rows: np.ndarray | None = None
) -> tuple[pa.Array, dict[str, int]]:
    """Return the entries with nulls for the marks, and how often each mark occurs.

    Where the entries are a dictionary's, `rows` holds each row's place among them.
    """
    is_mark = strings.flags(pc.is_in(entries, pa.array(marks, pa.string())))
    if not is_mark.any():
        return entries, {}
    spelt = entries.filter(is_mark).dictionary_encode()
    n_rows = None if rows is None else np.bincount(rows, minlength=len(entries))[is_mark]
    totals = np.bincount(spelt.indices.to_numpy(), weights=n_rows)
    counts = zip(spelt.dictionary.to_pylist(), totals, strict=True)
    return strings.nulled(entries, is_mark), {mark: int(n) for mark, n in counts if mark}


def _by_column(option: str, entries: list[str], names: list[str]) -> dict[str, set[str]]:
    marks: dict[str, set[str]] = {name: set() for name in names}
    for entry in entries:
        column, _, mark = entry.rpartition("=")
        if column and column not in marks:
            raise InputError(
                f"The option {option} names the column {quoted(column)}, which the file lacks."
            )
        for name in [column] if column else names:
            marks[name].add(mark)
    return marks
