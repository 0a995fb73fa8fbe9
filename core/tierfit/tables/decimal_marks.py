"""Which decimal mark each column uses: 1.234 and 1,234 can each be read in two ways."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from tierfit.errors import InputError
from tierfit.model.columns.missing_marks import MARKS_AMONG_NUMBERS
from tierfit.runtime import in_parallel
from tierfit.tables import numbers, strings
from tierfit.tables.options import DecimalMark
from tierfit.wording import quoted


@dataclass(frozen=True)
class _Evidence:
    marks: frozenset[DecimalMark] = frozenset()
    """Those that some entry needs."""
    doubtful: str | None = None
    """An entry whose value depends on the mark."""


def choose_decimal_marks(
    columns: dict[str, pa.ChunkedArray], separator: str | None, chosen: DecimalMark | None
) -> dict[str, DecimalMark]:
    """A column's own entries decide; failing that, the option, and then the other columns.

    A chosen point always holds, so that lists of answers such as "1,2" can stay text.
    """
    evidence = dict(zip(columns, in_parallel(_evidence, list(columns.values())), strict=True))
    in_file = {mark for found in evidence.values() for mark in found.marks}
    marks: dict[str, DecimalMark] = {}
    for name, found in evidence.items():
        if len(found.marks) == 1 and chosen != "point":
            (marks[name],) = found.marks
        elif chosen:
            marks[name] = chosen
        elif found.marks and found.doubtful is None:
            marks[name] = "comma"  # 1,5 beside 2.5: the comma is replaced and the point stays.
        elif found.doubtful is None:
            marks[name] = "point"
        elif len(in_file) == 1:
            (marks[name],) = in_file
        elif "." in found.doubtful and "comma" not in in_file and separator != ";":
            marks[name] = "point"
        else:
            raise InputError(
                f"The column {quoted(name)} has numbers such as {found.doubtful}, where the mark "
                "can be a decimal mark or can group thousands. Set the option decimal to point "
                "or comma."
            )
    return marks


def _evidence(cells: pa.ChunkedArray) -> _Evidence:
    chunks = [strings.spellings(chunk) for chunk in cells.chunks]
    seen = [any(strings.may_contain(chunk, mark) for chunk in chunks) for mark in (b".", b",")]
    if not any(seen):
        return _Evidence()
    found = _weigh(numbers.probe(*cells.chunks))
    if found is None:
        return _Evidence()
    if len(found.marks) == 1 and not all(seen):
        return found
    cells = pa.chunked_array(chunks)
    has_mark = pc.or_(pc.match_substring(cells, "."), pc.match_substring(cells, ","))
    return _weigh(cells.filter(has_mark).unique(), among_numbers=True) or found


def _weigh(cells: pa.Array, *, among_numbers: bool = False) -> _Evidence | None:
    """None for a column of words."""
    entries = pc.utf8_trim_whitespace(cells)
    entries = entries.filter(pc.invert(pc.is_in(entries, pa.array(MARKS_AMONG_NUMBERS))))
    point, comma = numbers.is_number(entries, "point"), numbers.is_number(entries, "comma")
    if not among_numbers and 2 * (point | comma).sum() < len(entries):
        return None
    needed: dict[DecimalMark, bool] = {
        "point": (point & ~comma).any(),
        "comma": (comma & ~point).any(),
    }
    doubtful = entries.filter(point & comma & strings.matches(entries, "[.,]"))
    return _Evidence(
        frozenset(mark for mark in needed if needed[mark]),
        doubtful[0].as_py() if len(doubtful) else None,
    )
