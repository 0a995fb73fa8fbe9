"""From a path or an upload to its format and, if it is text, to UTF-8."""

import codecs
import io
import re
from collections.abc import Callable
from pathlib import Path, PurePath

import chardet

from tierfit.errors import InputError
from tierfit.tables import limits

# A few accents among numbers cannot tell one code page from another, so the choice is among
# the encodings that Excel, R, SPSS and Stata write in western Europe and the Americas.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_BLOCK = 1 << 18

WORKBOOK = "an Excel workbook"
PARQUET = "a Parquet file"
R_DATA = "an R data file"
JSON = "JSON"
# A file's first bytes tell its format. Stata's start with their version and byte order up to 12.
_FORMATS = {
    WORKBOOK: (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"),
    PARQUET: (b"PAR1\x15",),
    R_DATA: (
        *(b"RD%c%c\n%c\n" % (form, version, form) for form in b"XAB" for version in b"23"),
        *(b"X\n\0\0\0", b"B\n\2\0\0\0", b"B\n\3\0\0\0"),
    ),
    "an SPSS file": (b"$FL2", b"$FL3"),
    "a Stata file": (
        b"<stata_dta>",
        *(bytes([version, order, 1]) for version in range(104, 116) for order in (1, 2)),
    ),
    "a SAS file": (bytes(12) + b"\xc2\xea\x81\x60",),
    "a SAS transport file": (b"HEADER RECORD*******",),
}
# Formats that are not read: their first bytes, and their extensions.
_OTHER_FORMATS: dict[str, tuple[tuple[bytes, ...], tuple[str, ...]]] = {
    "an SPSS portable file": ((), (".por",)),
    "a PDF document": ((b"%PDF-",), ()),
    "a web page or XML": ((b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"), ()),
}
_JSON_START = re.compile(rb'\s*(\{\s*"|\[\s*\{|[\[{][\r\n])')
_R_EXTENSIONS = (".rds", ".rda", ".rdata")
_SAVE_AS_CSV = "Save the table as CSV or as tab-separated text."


def load(source: Path | str | bytes) -> bytes:
    """Return the file's bytes, unless they are more than the limit."""
    if not isinstance(source, bytes):
        return _read_file(Path(source))
    limits.check_size(len(source))
    return source


def format_of(content: bytes, name: str) -> str | None:
    """Return the kind of file, as messages call it, or None for text."""
    for kind, signatures in _FORMATS.items():
        if content.startswith(signatures):
            return kind
    if _JSON_START.match(content):
        return JSON
    extension = PurePath(name).suffix.lower()
    if extension in _R_EXTENSIONS:  # In R's text format, it could pass for a column of numbers.
        return R_DATA
    for kind, (signatures, extensions) in _OTHER_FORMATS.items():
        if content.startswith(signatures) or extension in extensions:
            raise InputError(f"The file is {kind}, which tierfit does not read. {_SAVE_AS_CSV}")
    return None


def as_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    """Return the text as UTF-8 without a byte-order mark, and the encoding that it had."""
    is_ascii = content.isascii()
    if not encoding:
        # The start of a file tells, unless its first accent comes later.
        enough = len(content) if content[:_BLOCK].isascii() and not is_ascii else _BLOCK
        guess = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=enough)
        encoding = guess["encoding"]
    if encoding is None:
        raise InputError(
            f"The file is binary, or text with NUL or other control characters. {_SAVE_AS_CSV} "
            "If it is text already, set the option encoding."
        )
    codec = codecs.lookup(encoding).name
    if is_ascii and codec in ("utf-8", "cp1252"):
        return content, encoding
    try:
        stream = io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
        if codec.startswith("utf-8"):
            while stream.read(_BLOCK):  # It is only checked: a copy would double the memory.
                pass
        else:
            content = _drain(lambda size: stream.read(size).encode())
    except UnicodeError:
        raise InputError(
            f"The file is not valid {encoding} text. Set the option encoding, or save it as UTF-8."
        ) from None
    # A program that took the mark for text has written a second one.
    return content.removeprefix(codecs.BOM_UTF8).removeprefix(codecs.BOM_UTF8), encoding


def _read_file(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"'{path}' is a folder, not a data file.")
        limits.check_size(path.stat().st_size)
        if path.is_file():
            return path.read_bytes()
        with path.open("rb") as pipe:
            return _drain(pipe.read)
    except FileNotFoundError:
        raise InputError(f"The file '{path}' does not exist.") from None
    except OSError as error:
        raise InputError(f"The file '{path}' cannot be read: {error.strerror}.") from None


def _drain(read: Callable[[int], bytes]) -> bytes:
    """All of a stream whose length is not known beforehand, up to the limit."""
    content = io.BytesIO()
    while block := read(_BLOCK):
        content.write(block)
        limits.check_size(content.tell())
    return content.getvalue()
