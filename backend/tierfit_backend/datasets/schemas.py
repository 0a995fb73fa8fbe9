from datetime import datetime

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field, field_validator

from tierfit.result import Note
from tierfit.schemas.preparation import PreparationRequest, Step
from tierfit.tables.profile import ColumnProfile
from tierfit.tables.read import ReadOptions
from tierfit_backend.access import Window


class DatasetUpload(ReadOptions):
    """A file, and how to read it where that cannot be told from the file."""

    file: UploadFile
    project_id: str | None = Field(None, description="Left out: your personal project.")

    @field_validator("file", mode="before")
    @classmethod
    def _is_no_text(cls, file: object) -> object:
        if isinstance(file, str):
            raise ValueError("'file' came as text. Send a file, as curl -F file=@pupils.csv does.")
        return file

    def read_options(self) -> ReadOptions:
        return ReadOptions(**self.model_dump(exclude={"file", "project_id"}, exclude_defaults=True))


class DatasetFilter(Window):
    project_id: str | None = Field(None, description="Only the data sets of this project.")


class DerivedCreate(PreparationRequest):
    name: str | None = Field(None, max_length=200, description="Of the new data set.")


class Derivation(BaseModel):
    """How a data set was made. Its source may since have been deleted."""

    source_id: str
    source_name: str
    steps: list[Step]


class DatasetSummary(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    project_id: str
    name: str
    n_rows: int
    created_at: datetime


class DatasetRead(DatasetSummary):
    sha256: str = Field(
        validation_alias="file_hash", description="Of the uploaded file, or of a derived table."
    )
    stored_bytes: int
    derivation: Derivation | None = Field(None, description="Null for an upload.")
    columns: list[ColumnProfile]
    notes: list[Note] = Field(description="How the file was read, and what to look at.")
