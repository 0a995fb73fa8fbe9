"""The largest table that is read."""

from tierfit.errors import InputError

MAX_BYTES = 1 << 30
MAX_LINE_LENGTH = 4_000_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 250_000_000
MAX_SHEET_CELLS = 25_000_000
MAX_R_OBJECTS = 500_000
MAX_JSON_BYTES = 64 << 20
MAX_JSON_CELLS = 25_000_000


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


def check_json_size(n_bytes: int) -> None:
    """Refuse more than `MAX_JSON_BYTES`, since each value in JSON becomes a Python object."""
    if n_bytes > MAX_JSON_BYTES:
        raise InputError(json_too_large(MAX_JSON_BYTES >> 20))


def json_too_large(megabytes: int) -> str:
    """Return the message that refuses JSON of more than this size."""
    return (
        f"The rows are larger than the limit of {megabytes:,} MB for JSON. "
        "Upload the table as a file, such as Parquet or CSV."
    )


def check_json_cells(n_cells: int) -> None:
    """Refuse records that leave out so many keys that they stand for over `MAX_JSON_CELLS`."""
    if n_cells > MAX_JSON_CELLS:
        raise InputError(
            f"The records have {n_cells:,} cells; the limit for JSON is {MAX_JSON_CELLS:,}. "
            "Upload the table as a file, such as Parquet or CSV."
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
