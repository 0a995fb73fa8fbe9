"""The files of SPSS, Stata and SAS, read by ReadStat."""

import io
import re
from typing import Any, NamedTuple

import pyarrow as pa
import pyreadstat

from tierfit.result import Note
from tierfit.tables import limits
from tierfit.tables.dates import TimeScale
from tierfit.tables.formats import time_formats
from tierfit.tables.formats.arrow import plain_column
from tierfit.tables.formats.contents import Contents, Declarations, refusing_damage
from tierfit.tables.formats.package_texts import AS_BYTES, decoded, wrong_encoding
from tierfit.tables.formats.stata_texts import long_text_size
from tierfit.wording import listed, quoted


class _Package(NamedTuple):
    read: Any
    time_formats: dict[str, TimeScale]


_PACKAGES = {
    "an SPSS file": _Package(pyreadstat.read_sav, time_formats.SPSS),
    "a Stata file": _Package(pyreadstat.read_dta, time_formats.STATA),
    "a SAS file": _Package(pyreadstat.read_sas7bdat, time_formats.SAS),
    "a SAS transport file": _Package(pyreadstat.read_xport, time_formats.SAS),
}
_CELLS_AT_ONCE = 20_000_000
_ABOUT_ENCODING = re.compile("requested encoding|character set")
_UNICODE_STATA = (b"<stata_dta><header><release>118", b"<stata_dta><header><release>119")


class _Shared(io.BytesIO):
    """The library holds the interpreter for seconds. Python code lets other threads have a turn."""

    def read(self, size: int | None = -1) -> bytes:
        return super().read(size)


def read_package_file(
    content: bytes, kind: str, encoding: str | None, notes: list[Note]
) -> Contents:
    """Return the file's columns and what it declares about them. Times are still its numbers."""
    states_encoding = kind in ("an SPSS file", "a SAS file") or content.startswith(_UNICODE_STATA)
    as_bytes = encoding is not None or not states_encoding
    with refusing_damage(kind):
        meta, columns = _read_columns(content, kind, AS_BYTES if as_bytes else None)
    names, displays = list(meta.column_names), meta.original_variable_types
    declarations = {
        position: Declarations(
            label=meta.column_names_to_labels.get(name),
            value_labels=meta.variable_value_labels.get(name, {}),
            missing=[
                (column_name["lo"], column_name["hi"])
                for column_name in meta.missing_ranges.get(name, ())
            ],
            time=time_formats.scale_of_format(displays.get(name), _PACKAGES[kind].time_formats),
            is_single_precision=meta.readstat_variable_types[name] == "float",
        )
        for position, name in enumerate(names)
    }
    contents = Contents(f"from {kind}", [name or "" for name in names], columns, declarations)
    if as_bytes:
        contents = decoded(contents, encoding)
    if periods := [
        quoted(shown)
        for name, shown in zip(names, contents.names, strict=True)
        if time_formats.STATA_PERIODS.fullmatch(displays.get(name) or "")
    ]:
        message = f"Counted in weeks, months, quarters or half-years since 1960: {listed(periods)}."
        notes.append(Note(code="stata_periods", message=message))
    return contents


def _read(content: bytes, kind: str, encoding: str | None, **options: Any) -> Any:
    # Only SPSS declares ordinary values missing. Stata's and SAS's .a to .z arrive as missing.
    declared = {"user_missing": True} if kind == "an SPSS file" else {}
    try:
        return _PACKAGES[kind].read(
            _Shared(content),
            encoding=encoding,
            output_format="dict",
            disable_datetime_conversion=True,
            **declared,
            **options,
        )
    except (UnicodeError, pyreadstat.ReadstatError) as error:
        if isinstance(error, UnicodeError) or _ABOUT_ENCODING.search(str(error)):
            raise wrong_encoding() from None
        raise


def _read_columns(
    content: bytes, kind: str, encoding: str | None
) -> tuple[Any, list[pa.ChunkedArray]]:
    _, meta = _read(content, kind, encoding, metadataonly=True)
    names = list(meta.column_names)
    row_size = sum(meta.variable_storage_width.values())

    def check_limits(n_rows: int) -> None:
        limits.check_shape(n_rows, len(names))
        limits.check_size(n_rows * row_size)

    stated_rows = max(meta.number_rows or 0, 0)
    check_limits(stated_rows)
    limits.check_size(long_text_size(content, stated_rows, len(names)))
    # The library makes an object of every cell, and some files do not state their rows.
    step = max(1, _CELLS_AT_ONCE // max(len(names), row_size // 8, 1))
    n_rows = 0
    pieces: list[list[pa.Array]] = [[] for _ in names]
    while names and n_rows % step == 0:
        block, _ = _read(content, kind, encoding, row_offset=n_rows, row_limit=step)
        if not len(block[names[0]]):
            break
        check_limits(n_rows := n_rows + len(block[names[0]]))
        for name, piece in zip(names, pieces, strict=True):
            piece.append(pa.array(block.pop(name), from_pandas=True))
    return meta, [
        plain_column(_joined(piece, meta.readstat_variable_types[name] == "float"))
        for name, piece in zip(names, pieces, strict=True)
    ]


def _joined(pieces: list[pa.Array], single_precision: bool) -> pa.ChunkedArray:
    """A piece in which every value is missing has no type of its own."""
    kind = next((piece.type for piece in pieces if piece.type != pa.null()), pa.float64())
    if single_precision and kind == pa.float64():
        kind = pa.float32()
    return pa.chunked_array([piece.cast(kind) for piece in pieces], kind)
