from datetime import datetime

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field

from tierfit.result import Note
from tierfit.tables.profile import ColumnProfile
from tierfit.tables.read import ReadOptions


class DatasetUpload(ReadOptions):
    """A file, and how to read it where that cannot be told from the file."""

    file: UploadFile

    def read_options(self) -> ReadOptions:
        return ReadOptions(**self.model_dump(exclude={"file"}, exclude_defaults=True))


class DatasetSummary(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    name: str
    n_rows: int
    created_at: datetime


class DatasetRead(DatasetSummary):
    columns: list[ColumnProfile]
    notes: list[Note] = Field(description="How the file was read, and what to look at.")
