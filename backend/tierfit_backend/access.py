"""The one place that decides which rows a caller may reach.

A route never checks access itself. It asks `context.caller` for a row, and gets one that the
caller may read or, in any request but a GET, change. Another project's row does not exist (404),
and a viewer's attempt to change one is refused (403). Being an administrator opens no project.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Select, bindparam, func, select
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

    @classmethod
    def model_parametrized_name(cls, params: tuple[Any, ...]) -> str:
        """Its name in the API's description, such as `FitReadPage`."""
        return f"{params[0].__name__}Page"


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
        query = _finding(table, filters, tuple(options), keep)
        row: Row = self._one(session, query, row_id, noun)[0]
        return row

    def project(self, session: Session, project_id: str | None, *, own: bool = False) -> Project:
        """None means the caller's personal project. `own` is for what only its owner may do."""
        project_id = project_id or self.user_id
        project: Project
        project, role = self._one(session, _PROJECT, project_id, "project")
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
        newest, count = _listing(table, filters, tuple(options))
        values = {"caller": self.user_id, "limit": window.limit, "offset": window.offset}
        items = [schema.model_validate(row) for row in session.scalars(newest, values)]
        total = window.offset + len(items)
        if len(items) == window.limit or (window.offset and not items):  # the end is not in sight
            total = session.scalars(count, values).one()
        page: Any = Page
        return page[schema](items=items, total=total, limit=window.limit, offset=window.offset)

    def require_admin(self) -> None:
        if not self.is_admin:
            raise ForbiddenError("Only an administrator can do this.")

    def _one(self, session: Session, query: Select, row_id: str, noun: str) -> tuple:
        found = None
        if row_id.isalnum():  # Postgres refuses even to compare some characters
            found = session.execute(query, {"row": row_id, "caller": self.user_id}).first()
        if found is None:
            raise NotFoundError(f"There is no {noun} {row_id[:40]!r}. It may have been deleted.")
        role: Role = found.role
        if self.writes and role == "viewer":
            raise ForbiddenError("You can view this project, but not change it. Ask its owner.")
        return tuple(found)


# Building a statement is a third of a read, so those with the same parts are kept. That holds the
# target of benchmarks/service_load.py for many clients.
_IS_CALLER = Member.user_id == bindparam("caller")
_PROJECT = (
    select(Project, Member.role).join(Member).where(Project.id == bindparam("row"), _IS_CALLER)
)


@lru_cache
def _finding(table: type[Owned], filters: tuple, options: tuple, keep: bool) -> Select:
    query = select(table, Member.role).join(Member, Member.project_id == table.project_id)
    query = query.where(table.id == bindparam("row"), _IS_CALLER, *filters).options(*options)
    return query.with_for_update(read=True, key_share=True, of=table) if keep else query


@lru_cache
def _listing(table: type[Owned], filters: tuple, options: tuple) -> tuple[Select, Select]:
    """The statements for a window of the rows, and for their number."""
    visible = (table.project_id.in_(select(Member.project_id).where(_IS_CALLER)), *filters)
    newest = select(table).where(*visible).order_by(table.created_at.desc(), table.id)
    window = newest.options(*options).limit(bindparam("limit")).offset(bindparam("offset"))
    return window, select(func.count(table.id)).where(*visible)


# Without login, whoever reaches the loopback address is the first user.
LOCAL_CALLER = Caller(FIRST_USER, "admin", is_admin=True)
