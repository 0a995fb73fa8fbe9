"""Saving a plot or an export."""

from os import PathLike
from pathlib import Path

from tierfit.errors import InputError


def write_file(path: str | PathLike[str], content: bytes) -> None:
    """Write the bytes to a file, or raise `InputError` with the reason why not."""
    try:
        Path(path).write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write '{path}': {error.strerror}.") from None
