from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

ColumnType = Literal["number", "integer", "boolean", "text"]


class ExportRead(BaseModel):
    """A file that a result can be written as."""

    model_config = ConfigDict(from_attributes=True)

    name: str
    title: str
    extension: str
    media_type: str


class TableRead(BaseModel):
    """A tidy table that a result can give."""

    model_config = ConfigDict(from_attributes=True)

    name: str
    description: str


class TableColumn(BaseModel):
    """One column of a tidy table."""

    name: str
    type: ColumnType
    values: list[Any] = Field(description="One for each row; null where it is undefined.")


class TableContent(BaseModel):
    """A tidy table, column by column."""

    name: str
    columns: list[TableColumn]
