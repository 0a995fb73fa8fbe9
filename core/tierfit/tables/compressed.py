"""Unpacking a compressed file, after a pass that keeps nothing has shown it within the limits."""

import bz2
import io
import lzma
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import pyarrow as pa
from isal import igzip, igzip_lib

from tierfit.errors import InputError
from tierfit.tables import limits
from tierfit.tables.layout import SAMPLE_BYTES, find_layout, line_offset
from tierfit.tables.options import ReadOptions
from tierfit.tables.row_count import least_rows
from tierfit.tables.source import as_utf8, format_of

_BLOCK = 1 << 18
_BEST_RATIO = 1032  # Deflate cannot pack more tightly.
_SUMMARY_ROWS = 100  # More than are ever left out at a table's end.
_SIGNATURES = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9]1AY&SY)|(?P<xz>\xfd7zXZ\x00)|(?P<zstd>\x28\xb5\x2f\xfd)"
)
_OPENERS: dict[str, Callable[[io.BytesIO], Any]] = {
    "gzip": igzip.open,
    "bzip2": bz2.open,
    "xz": lzma.open,
    "zstd": lambda file: pa.CompressedInputStream(file, "zstd"),
}


def unpacked(content: bytes, options: ReadOptions) -> bytes:
    """Return the content of a compressed file, or any other content as it is."""
    if not _method_of(content):
        return content
    blocks = _blocks(content)
    head = _joined(blocks, 2 * SAMPLE_BYTES)
    if len(head) <= 2 * SAMPLE_BYTES:
        return head
    _check_shape(head, blocks, options)
    for _ in blocks:  # Each block is checked against the limit on size.
        pass
    return _joined(_blocks(content), limits.MAX_BYTES)


def is_larger(content: bytes, n_bytes: int) -> bool:
    """Whether a file, packed or unpacked, has more than so many bytes."""
    if len(content) > n_bytes or not _method_of(content):
        return len(content) > n_bytes
    return len(_joined(_blocks(content), n_bytes)) > n_bytes


def _method_of(content: bytes) -> str:
    """Return the name of the file's compression, which is empty if it has none."""
    signature = _SIGNATURES.match(content)
    return str(signature.lastgroup) if signature else ""


def _blocks(packed: bytes) -> Iterator[bytes]:
    method = _method_of(packed)
    damaged = f"The {method} file is damaged or incomplete"
    # A gzip file ends with the size of its last part, or with any four bytes if it is cut short.
    stated_size = int.from_bytes(packed[-4:], "little")
    if method == "gzip" and limits.MAX_BYTES < stated_size <= _BEST_RATIO * len(packed):
        raise InputError(
            f"{damaged}, or holds more than the limit of {limits.MAX_BYTES >> 20:,} MB, unpacked."
        )
    size = 0
    try:
        with _OPENERS[method](io.BytesIO(packed)) as stream:
            while block := stream.read(_BLOCK):
                size += len(block)
                limits.check_size(size)
                yield block
    except (OSError, EOFError, lzma.LZMAError, igzip_lib.IsalError):  # type: ignore[misc]  # wrong stub
        raise InputError(f"{damaged}.") from None


def _joined(blocks: Iterator[bytes], enough: int) -> bytes:
    content = io.BytesIO()
    while content.tell() <= enough and (block := next(blocks, None)):
        content.write(block)
    return content.getvalue()


def _check_shape(head: bytes, rest: Iterator[bytes], options: ReadOptions) -> None:
    if format_of(head, "") or b"\0" in head:  # In UTF-16, any letter may hold a line end's byte.
        return
    layout, end = None, max(head.rfind(b"\n"), head.rfind(b"\r")) + 1
    with suppress(InputError):  # What else is wrong is said once the whole file has been seen.
        text = as_utf8(head[:end], options.encoding)[0] + head[end:]
        layout = find_layout(text, options)
    if layout is None or (start := line_offset(text, layout.data_line)) > SAMPLE_BYTES:
        return
    first = (text[i : i + _BLOCK] for i in range(start, len(text), _BLOCK))
    left_out = _SUMMARY_ROWS + (options.footer_rows or 0)
    for n_rows in least_rows(chain(first, rest), layout.separator, blank=b" \t,;|\x1a"):
        limits.check_shape(n_rows - left_out, len(layout.names), "The file has at least")
