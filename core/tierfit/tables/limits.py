"""The largest table that is read."""

from tierfit.errors import InputError

MAX_BYTES = 1 << 30
MAX_LINE_LENGTH = 4_000_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 250_000_000
MAX_SHEET_CELLS = 25_000_000
MAX_R_OBJECTS = 500_000


def check_size(n_bytes: int) -> None:
    """Refuse a file of more than `MAX_BYTES`, unpacked."""
    if n_bytes > MAX_BYTES:
        raise InputError(
            f"The file holds more than the limit of {MAX_BYTES >> 20:,} MB, unpacked. "
            "Leave out the columns that you do not need."
        )


def check_sheet(n_rows: int, n_columns: int) -> None:
    """Refuse a sheet whose rectangle has more than `MAX_SHEET_CELLS`."""
    if n_rows * n_columns > MAX_SHEET_CELLS:
        raise InputError(
            f"A sheet reaches to row {n_rows:,} and column {n_columns:,}; the limit for a workbook "
            f"is {MAX_SHEET_CELLS:,} cells. Delete stray cells, or save the table as CSV."
        )


def check_r_objects(n_objects: int) -> None:
    """Refuse an R data file with more than `MAX_R_OBJECTS`. A plain column is one object."""
    if n_objects > MAX_R_OBJECTS:
        raise InputError(
            f"The R data file holds more than the limit of {MAX_R_OBJECTS:,} objects. Save the "
            "data frame alone with saveRDS(), without the columns that hold lists."
        )


def allows(n_rows: int, n_columns: int) -> bool:
    """Whether a table is within the limits on rows and cells."""
    return n_rows <= MAX_ROWS and n_rows * n_columns <= MAX_CELLS


def check_shape(n_rows: int, n_columns: int, what: str = "The file has") -> None:
    """Refuse too many columns, rows or cells, in a message that begins with `what`."""
    for count, limit, unit in (
        (n_columns, MAX_COLUMNS, "columns"),
        (n_rows, MAX_ROWS, "rows"),
        (n_rows * n_columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"{what} {count:,} {unit}; the limit is {limit:,}.")
