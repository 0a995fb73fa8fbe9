"""A column's description in a Parquet field's metadata, so that a download loses none of it."""

import io
from typing import Annotated, Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, Field, FiniteFloat

from tierfit.model.columns.column import Column

_KEY = b"tierfit"
# Past this size of its labels, Parquet would store a column without their order.
_DICTIONARY_BYTES = 1 << 30


class _Description(BaseModel):
    """The fields of a `Column` that Parquet has no place for. A file's are checked against this."""

    codes: dict[str, FiniteFloat | str] = Field(default_factory=dict)
    missing_codes: list[str] = Field(default_factory=list)
    not_missing: list[str] = Field(default_factory=list)
    spelling: Annotated[int, Field(ge=1, le=30)] | list[str] | None = None
    exact_below: int | None = None


def metadata_of(column: Column) -> dict[bytes, str] | None:
    """Return the metadata for a column's field."""
    metadata = {b"label": column.label} if column.label else {}
    described = _Description.model_validate(column.description())
    if described.model_fields_set:
        metadata[_KEY] = described.model_dump_json(exclude_unset=True)
    return metadata or None


def write_parquet(table: pa.Table) -> bytes:
    """Return a Parquet file in which categories keep their order."""
    file = io.BytesIO()
    pq.write_table(table, file, dictionary_pagesize_limit=_DICTIONARY_BYTES)
    return file.getvalue()


def label_in(field: pa.Field) -> str | None:
    """Return what the field's column measures, if its metadata say."""
    return (field.metadata or {}).get(b"label", b"").decode() or None


def description_in(field: pa.Field) -> dict[str, Any]:
    """Return the fields of a `Column` that `metadata_of` wrote."""
    written = (field.metadata or {}).get(_KEY, b"{}")
    return _Description.model_validate_json(written).model_dump(exclude_unset=True)
