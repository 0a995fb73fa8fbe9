"""The one place that decides which rows a caller may reach."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session
from sqlalchemy.orm.interfaces import ORMOption

from tierfit_worker.store.tables import Owned

Row = TypeVar("Row", bound=Owned)
Item = TypeVar("Item", bound=BaseModel)


class NotFoundError(LookupError):
    """No such row, or none that the caller may see."""


class Window(BaseModel):
    """Which part of a collection to list."""

    limit: int = Field(50, ge=1, le=200)
    offset: int = Field(0, ge=0, le=10**9)


class Page(BaseModel, Generic[Item]):
    """Part of a collection, newest first."""

    items: list[Item]
    total: int
    limit: int
    offset: int


@dataclass(frozen=True)
class Caller:
    """Whoever made a request. Without accounts, all callers share the default project."""

    project_id: str

    def find(
        self,
        session: Session,
        table: type[Row],
        row_id: str,
        *filters: ColumnElement[bool],
        noun: str,
        keep: bool = False,
    ) -> Row:
        """`keep` holds off the row's deletion until the transaction ends."""
        row = None
        if row_id.isalnum():  # Postgres refuses even to compare some characters
            query = select(table).where(table.id == row_id, self._sees(table), *filters)
            row = session.scalar(
                query.with_for_update(read=True, key_share=True) if keep else query
            )
        if row is None:
            raise NotFoundError(f"There is no {noun} {row_id[:40]!r}. It may have been deleted.")
        return row

    def page(
        self,
        session: Session,
        table: type[Row],
        *filters: ColumnElement[bool],
        window: Window,
        schema: type[Item],
        options: Sequence[ORMOption] = (),
    ) -> Page[Item]:
        visible = (self._sees(table), *filters)
        newest = select(table).where(*visible).order_by(table.created_at.desc(), table.id)
        rows = session.scalars(newest.options(*options).limit(window.limit).offset(window.offset))
        return Page(
            items=[schema.model_validate(row) for row in rows],
            total=session.execute(select(func.count()).where(*visible)).scalar_one(),
            limit=window.limit,
            offset=window.offset,
        )

    def _sees(self, table: type[Owned]) -> ColumnElement[bool]:
        return table.project_id == self.project_id
