"""Missing marks: those that the reading options declare or keep, and where they stand."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tierfit.errors import InputError
from tierfit.tables import strings
from tierfit.tables.options import ReadOptions
from tierfit.wording import quoted

_FEW = 20


@dataclass(frozen=True)
class DeclaredMarks:
    """What the options say about one column."""

    missing: frozenset[str]
    kept: frozenset[str]

    def applied_to(self, usual: frozenset[str]) -> frozenset[str]:
        return (usual | self.missing) - self.kept


def declared_marks(options: ReadOptions, names: list[str]) -> dict[str, DeclaredMarks]:
    missing = _by_column("missing", options.missing, names)
    kept = _by_column("not_missing", options.not_missing, names)
    return {name: DeclaredMarks(frozenset(missing[name]), frozenset(kept[name])) for name in names}


def without_marks(
    entries: pa.Array, marks: frozenset[str], rows: np.ndarray | None = None
) -> tuple[pa.Array, dict[str, int]]:
    """The entries with nulls for the marks, and how often each occurs."""
    text = strings.Bytes(entries)
    suspects = ~strings.is_digit(text.at(text.ends - 1)) | (text.ends == text.starts)
    listed, some_end_in_digits = _listed(marks)
    if some_end_in_digits:
        suspects[:] = True
    places = np.flatnonzero(suspects)
    if not places.size:
        return entries, {}
    spelt = entries.take(places).dictionary_encode()
    is_mark = strings.flags(pc.is_in(spelt.dictionary, listed))
    if not is_mark.any():
        return entries, {}
    which = spelt.indices.to_numpy()
    suspects[places] = is_mark.take(which)
    counts = np.bincount(which, None if rows is None else _occurrences(places, rows))
    found = zip(spelt.dictionary.filter(is_mark).to_pylist(), counts[is_mark], strict=True)
    return strings.nulled(entries, suspects), {mark: int(n) for mark, n in found if mark}


def _occurrences(places: np.ndarray, rows: np.ndarray) -> np.ndarray:
    if len(places) > _FEW:
        return np.bincount(rows)[places]
    return np.array([np.count_nonzero(rows == place) for place in places.tolist()])


@lru_cache(maxsize=32)
def _listed(marks: frozenset[str]) -> tuple[pa.Array, bool]:
    return pa.array(marks, pa.string()), any(mark[-1:].isdigit() for mark in marks)


def _by_column(option: str, entries: str | None, names: list[str]) -> dict[str, set[str]]:
    marks: dict[str, set[str]] = {name: set() for name in names}
    for entry in (entries or "").split(","):
        column, _, mark = (part.strip() for part in entry.rpartition("="))
        if column and column not in marks:
            raise InputError(
                f"The option {option} names the column {quoted(column)}, which the file lacks."
            )
        if mark:
            for name in [column] if column else names:
                marks[name].add(mark)
    return marks
