from datetime import datetime
from typing import Literal

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field, field_validator

from tierfit.result import Note
from tierfit.schemas.preparation import PreparationRequest, Step
from tierfit.schemas.request import Request
from tierfit.tables.formats.json_rows import JsonRows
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


class DatasetRows(JsonRows):
    """A table in JSON, for a client that has no file."""

    model_config = ConfigDict(extra="forbid")

    name: str = Field("data.json", max_length=200, description="Of the new data set.")
    project_id: str | None = Field(None, description="Left out: your personal project.")


class DatasetSearch(Window):
    search: str = Field(
        "",
        max_length=200,
        description="Words that must each occur in the name of the data set, its project or the "
        "project's owner.",
    )


class DatasetFilter(DatasetSearch):
    current: bool = Field(False, description="Only the current version of each history.")
    project_id: str | None = Field(None, description="Only the data sets of this project.")
    sha256: str | None = Field(
        None,
        pattern="^[0-9a-fA-F]{64}$",
        description="Only uploads of the file with this hash that were read without options.",
    )


class DerivedCreate(PreparationRequest):
    name: str | None = Field(None, max_length=200, description="Of the new data set.")


class DatasetUpdate(Request):
    name: str = Field(description="All versions of the data set take it.")


class Derivation(BaseModel):
    """How a data set was made. Its source may since have been deleted."""

    source_id: str
    source_name: str
    steps: list[Step]
    joined_names: dict[str, str] = Field(
        default_factory=dict, description="What the joined data sets were called, by their ids."
    )


class DatasetSummary(BaseModel):
    model_config = ConfigDict(from_attributes=True, validate_by_name=True)

    id: str
    project_id: str
    name: str
    n_rows: int
    created_at: datetime
    sha256: str = Field(
        validation_alias="file_hash", description="Of the uploaded file, or of a derived table."
    )
    history_id: str = Field(description="Shared by the versions of one data set.")
    is_current: bool = Field(description="Whether it is the version that the pages list.")


class DatasetListed(DatasetSummary):
    project_name: str
    owner: str = Field(description="Of the project.")
    may_edit: bool = Field(description="Whether you are more than a viewer there.")
    n_versions: int = Field(description="In its history, with those that were undone.")


class DatasetRead(DatasetSummary):
    stored_bytes: int
    derivation: Derivation | None = Field(None, description="Null for an upload.")
    columns: list[ColumnProfile]
    notes: list[Note] = Field(description="How the file was read, and what to look at.")


VersionState = Literal["current", "applied", "replaced", "undone"]


class VersionRead(BaseModel):
    id: str
    previous_id: str | None = Field(description="The version to which Undo leads.")
    copied_from: str | None = Field(
        description="The data set of which a first version is a prepared copy, if in this project."
    )
    state: VersionState = Field(
        description="An `applied` version leads to the current one. So does a `replaced` one, but "
        "the file was read again since, so that its steps no longer hold."
    )
    step: int = Field(description="How many steps lie between the file's reading and it.")
    n_rows: int
    n_models: int = Field(description="The fits and batches of this version.")
    stored_bytes: int
    created_at: datetime
    sentences: list[str] = Field(description="How it was made, in words.")
    notes: list[Note] = Field(description="What to look at.")


class HistoryRead(BaseModel):
    id: str
    name: str
    current_id: str
    versions: list[VersionRead] = Field(description="Oldest first.")
