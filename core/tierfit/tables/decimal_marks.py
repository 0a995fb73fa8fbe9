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
    """Return each column's decimal mark, or raise an `InputError` if it cannot be told.

    A column's own entries decide; failing that, the option, and then the other columns.
    A chosen point always holds, so that lists of answers such as "1,2" can stay text.
    """
    by_column = dict(zip(columns, in_parallel(_evidence, list(columns.values())), strict=True))
    in_file = {mark for evidence in by_column.values() for mark in evidence.marks}
    marks: dict[str, DecimalMark] = {}
    for name, evidence in by_column.items():
        if len(evidence.marks) == 1 and chosen != "point":
            (marks[name],) = evidence.marks
        elif chosen:
            marks[name] = chosen
        elif evidence.marks and evidence.doubtful is None:
            marks[name] = "comma"  # 1,5 beside 2.5: the comma is replaced and the point stays.
        elif evidence.doubtful is None:
            marks[name] = "point"
        elif len(in_file) == 1:
            (marks[name],) = in_file
        elif "." in evidence.doubtful and "comma" not in in_file and separator != ";":
            marks[name] = "point"
        else:
            raise InputError(
                f"The column {quoted(name)} has numbers such as {evidence.doubtful}, where the "
                "mark can be a decimal mark or can group thousands. Set the option decimal to "
                "point or comma."
            )
    return marks


def _evidence(cells: pa.ChunkedArray) -> _Evidence:
    chunks = [strings.spellings(chunk) for chunk in cells.chunks]
    has_marks = [any(strings.may_contain(chunk, mark) for chunk in chunks) for mark in (b".", b",")]
    if not any(has_marks):
        return _Evidence()
    in_sample = _weigh(numbers.probe(*cells.chunks))
    if in_sample is None:
        return _Evidence()
    if len(in_sample.marks) == 1 and not all(has_marks):
        return in_sample
    cells = pa.chunked_array(chunks)
    has_mark = pc.or_(pc.match_substring(cells, "."), pc.match_substring(cells, ","))
    return _weigh(cells.filter(has_mark).unique(), among_numbers=True) or in_sample


def _weigh(cells: pa.Array, *, among_numbers: bool = False) -> _Evidence | None:
    """Return what the cells show of their decimal mark, or None for a column of words."""
    entries = pc.utf8_trim_whitespace(cells)
    entries = entries.filter(pc.invert(pc.is_in(entries, pa.array(MARKS_AMONG_NUMBERS))))
    point = numbers.is_number(entries, "point")
    comma = numbers.is_number(entries, "comma")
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
