"""A result's tidy table as a file."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import pandas as pd

from tierfit.frames.columns import cells_in
from tierfit.report.exports.csv_files import frame_csv
from tierfit_backend.datasets.download import MEDIA_TYPES
from tierfit_backend.outputs.schemas import ColumnType, TableColumn, TableContent

FormatName = Literal["csv", "parquet", "json"]

# By NumPy's letter for a dtype's kind.
_TYPES: dict[str, ColumnType] = {"f": "number", "i": "integer", "b": "boolean", "O": "text"}


class TableFormat(NamedTuple):
    """A kind of file. `write` takes the table's name and the table."""

    media_type: str
    write: Callable[[str, pd.DataFrame], bytes]


def _as_json(name: str, frame: pd.DataFrame) -> bytes:
    # The values come from a validated result, and there may be millions.
    columns = [
        TableColumn.model_construct(
            name=str(header), type=_TYPES[values.dtype.kind], values=cells_in(values)
        )
        for header, values in frame.items()
    ]
    return TableContent(name=name, columns=columns).model_dump_json().encode()


TABLE_FORMATS: dict[FormatName, TableFormat] = {
    "csv": TableFormat(MEDIA_TYPES["csv"], lambda _, frame: frame_csv(frame).encode()),
    "parquet": TableFormat(MEDIA_TYPES["parquet"], lambda _, frame: frame.to_parquet(index=False)),
    "json": TableFormat("application/json", _as_json),
}
