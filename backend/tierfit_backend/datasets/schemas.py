from datetime import datetime

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field

from tierfit.result import Note
from tierfit.tables.profile import ColumnProfile
from tierfit.tables.read import ReadOptions


class DatasetUpload(ReadOptions):
    """A file, and how to read it where that cannot be told from the file."""

    file: UploadFile
    project_id: str | None = Field(None, description="Left out: your personal project.")

    def read_options(self) -> ReadOptions:
        return ReadOptions(**self.model_dump(exclude={"file", "project_id"}, exclude_defaults=True))


class DatasetSummary(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    project_id: str
    name: str
    n_rows: int
    created_at: datetime


class DatasetRead(DatasetSummary):
    sha256: str = Field(validation_alias="file_hash", description="Of the uploaded file.")
    stored_bytes: int
    columns: list[ColumnProfile]
    notes: list[Note] = Field(description="How the file was read, and what to look at.")
