"""Keeps uploads from exhausting the memory of the one process that serves everybody."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from threading import Semaphore

from tierfit.tables.gzipped import is_larger

_SMALL_BYTES = 8 << 20
_large_files = Semaphore(2)


@contextmanager
def admitted(content: bytes) -> Iterator[None]:
    """Lets two large files be read at a time."""
    with _large_files if is_larger(content, _SMALL_BYTES) else nullcontext():
        yield
