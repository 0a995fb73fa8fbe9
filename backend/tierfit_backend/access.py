"""The one place that decides which rows a caller may reach.

A route never checks access itself. It asks `context.caller` for a row, and gets one that the
caller may read or, in any request but a GET, change. Another project's row does not exist (404),
and a viewer's attempt to change one is refused (403). Being an administrator opens no project.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session
from sqlalchemy.orm.interfaces import ORMOption

from tierfit_backend.errors import ForbiddenError, NotFoundError
from tierfit_worker.store.tables import FIRST_USER, Member, Owned, Project, Role

Row = TypeVar("Row", bound=Owned)
Item = TypeVar("Item", bound=BaseModel)


class Window(BaseModel):
    """Which part of a collection to list."""

    limit: int = Field(50, ge=1, le=200)
    offset: int = Field(0, ge=0, le=10**9)


class Page(BaseModel, Generic[Item]):
    """Part of a collection."""

    items: list[Item]
    total: int
    limit: int
    offset: int


@dataclass(frozen=True)
class Caller:
    """Whoever made a request.

    credential_id  the session or token that they came with; None where there is no login
    by_token       that was an API token
    writes         the request may change things, so only rows that they may change are found
    """

    user_id: str
    name: str
    is_admin: bool
    credential_id: str | None = None
    by_token: bool = False
    writes: bool = True

    def find(
        self,
        session: Session,
        table: type[Row],
        row_id: str,
        *filters: ColumnElement[bool],
        noun: str,
        keep: bool = False,
        options: Sequence[ORMOption] = (),
    ) -> Row:
        """`keep` holds off the row's deletion until the transaction ends."""
        query = select(table, Member.role).join(Member, Member.project_id == table.project_id)
        query = query.where(table.id == row_id, *filters).options(*options)
        if keep:
            query = query.with_for_update(read=True, key_share=True, of=table)
        row: Row = self._one(session, query, row_id, noun)[0]
        return row

    def project(self, session: Session, project_id: str | None, *, own: bool = False) -> Project:
        """None means the caller's personal project. `own` is for what only its owner may do."""
        project_id = project_id or self.user_id
        query = select(Project, Member.role).join(Member).where(Project.id == project_id)
        project: Project
        project, role = self._one(session, query, project_id, "project")
        if own and role != "owner":
            raise ForbiddenError("Only the project's owner can do this.")
        return project

    def may_edit(self, session: Session, project_id: str) -> bool:
        """For a page to leave out the controls that a viewer cannot use."""
        member = session.get(Member, (project_id, self.user_id))
        return member is not None and member.role != "viewer"

    def page(
        self,
        session: Session,
        table: type[Row],
        *filters: ColumnElement[bool],
        window: Window,
        schema: type[Item],
        options: Sequence[ORMOption] = (),
    ) -> Page[Item]:
        """The rows that the caller may read, newest first."""
        projects = select(Member.project_id).where(Member.user_id == self.user_id)
        visible = (table.project_id.in_(projects), *filters)
        newest = select(table).where(*visible).order_by(table.created_at.desc(), table.id)
        rows = session.scalars(newest.options(*options).limit(window.limit).offset(window.offset))
        items = [schema.model_validate(row) for row in rows]
        total = session.scalars(select(func.count(table.id)).where(*visible)).one()
        page: Any = Page
        return page[schema](items=items, total=total, limit=window.limit, offset=window.offset)

    def require_admin(self) -> None:
        if not self.is_admin:
            raise ForbiddenError("Only an administrator can do this.")

    def _one(self, session: Session, query: Select, row_id: str, noun: str) -> tuple:
        """Return the row of a query that joins `Member`, if the caller's role allows it."""
        row = None
        if row_id.isalnum():  # Postgres refuses even to compare some characters
            row = session.execute(query.where(Member.user_id == self.user_id)).first()
        if row is None:
            raise NotFoundError(f"There is no {noun} {row_id[:40]!r}. It may have been deleted.")
        role: Role = row.role
        if self.writes and role == "viewer":
            raise ForbiddenError("You can view this project, but not change it. Ask its owner.")
        return tuple(row)


# Without login, whoever reaches the loopback address is the first user.
LOCAL_CALLER = Caller(FIRST_USER, "admin", is_admin=True)
