from typing import Literal

from pydantic import BaseModel, Field

from tierfit.schemas.request import Request
from tierfit_worker.store.tables import Role

SharedRole = Literal["viewer", "editor"]


class ProjectCreate(Request):
    name: str


class Sharing(Request):
    role: SharedRole = Field(
        description="A viewer reads. An editor also uploads, fits and deletes."
    )


class Move(Request):
    project_id: str
    with_history: bool = Field(
        False,
        description="Also move the data set's other versions, their results and its report. "
        "Otherwise this version leaves its history, and becomes a data set of its own.",
    )


class MemberRead(BaseModel):
    name: str
    role: Role
    is_active: bool = Field(description="False once an administrator has deactivated the account.")


class ProjectRead(BaseModel):
    id: str
    name: str
    personal: bool = Field(description="Where uploads go by default. It cannot be shared.")
    role: Role = Field(description="Your own.")
    members: list[MemberRead] = Field(description="The owner first.")
