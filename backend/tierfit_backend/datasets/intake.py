"""Keeps uploads from exhausting the memory of the one process that serves everybody."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from threading import Semaphore

from tierfit.tables.limits import check_size

_SMALL_BYTES = 8 << 20
_large_files = Semaphore(2)


@contextmanager
def admitted(content: bytes) -> Iterator[None]:
    """Refuses a file that unpacks to too much, and lets two large ones be read at a time."""
    is_large = max(len(content), _unpacked_size(content)) > _SMALL_BYTES
    with _large_files if is_large else nullcontext():
        yield


def _unpacked_size(content: bytes) -> int:
    """Of a gzip file, counted without keeping any of it."""
    size = 0
    # What is wrong with any other file is for the reader to say.
    with suppress(OSError, EOFError, zlib.error), gzip.open(io.BytesIO(content)) as stream:
        while piece := stream.read(1 << 18):
            size += len(piece)
            check_size(size)
    return size
