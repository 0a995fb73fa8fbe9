from pydantic import BaseModel, ConfigDict


class ExportRead(BaseModel):
    """A file that a result can be written as."""

    model_config = ConfigDict(from_attributes=True)

    name: str
    title: str
    extension: str
    media_type: str
