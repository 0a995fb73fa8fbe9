from pydantic import BaseModel, ConfigDict, Field


class PlotRead(BaseModel):
    """A plot that a result offers."""

    model_config = ConfigDict(from_attributes=True)

    name: str
    kind: str
    title: str
    alt: str = Field(description="What it shows, in words.")


class ExportRead(BaseModel):
    """A file that a result can be written as."""

    model_config = ConfigDict(from_attributes=True)

    name: str
    title: str
    extension: str
    media_type: str
