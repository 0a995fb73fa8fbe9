"""What a reader finds in a file, before its columns get their names and types."""

import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from tierfit.errors import InputError
from tierfit.tables.dates import TimeScale


@dataclass(frozen=True)
class Declarations:
    """What a file says about one column.

    missing        ranges of values, each with its lowest and its highest
    holds_numbers  its text was written from numbers, so its decimal mark is the point
    is_category    its dictionary lists its categories, where others only save memory
    time           how its numbers count dates or durations, if they do
    takes_codes    a missing code can stand among its numbers, as it cannot among true timestamps
    description    further fields of its `Column`, if tierfit wrote the file
    """

    label: str | None = None
    value_labels: Mapping[float | str, str] = field(default_factory=dict)
    missing: Sequence[tuple[float, float] | tuple[str, str]] = ()
    holds_numbers: bool = False
    is_category: bool = False
    is_single_precision: bool = False
    time: TimeScale | None = None
    takes_codes: bool = True
    description: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class Contents:
    """`columns` hold strings without nulls, numbers, or dictionaries of strings.

    form           completes "Read 5 rows and 2 columns ..."
    declarations   by the column's position
    na_is_missing  whether the file shows that NA is no label, whatever the other labels are
    """

    form: str
    names: list[str]
    columns: list[pa.ChunkedArray]
    declarations: Mapping[int, Declarations] = field(default_factory=dict)
    separator: str | None = None
    header_line: int = 0
    na_is_missing: Callable[[], bool] = lambda: False


def plain_name(name: str) -> str:
    """A column's name on one line, with é as one character."""
    return unicodedata.normalize("NFC", " ".join(name.splitlines()))


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """Each library has its own errors for a damaged file, and they are not documented."""
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in Rust is no `Exception`.
        raise InputError(
            f"The file cannot be read as {kind}: {str(error)[:200].rstrip('.')}. It may be "
            "damaged, incomplete or protected by a password."
        ) from None
