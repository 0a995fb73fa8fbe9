"""The largest table that is read."""

from tierfit.errors import InputError

MAX_BYTES = 1 << 30
MAX_LINE_LENGTH = 4_000_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 250_000_000


def check_size(n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise InputError(
            f"The file holds more than the limit of {MAX_BYTES >> 20:,} MB, unpacked. "
            "Leave out the columns that you do not need."
        )


def check_shape(n_rows: int, n_columns: int) -> None:
    for count, limit, unit in (
        (n_columns, MAX_COLUMNS, "columns"),
        (n_rows, MAX_ROWS, "rows"),
        (n_rows * n_columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"The file has {count:,} {unit}; the limit is {limit:,}.")
