"""The tables. A change here needs a migration in alembic/versions."""

import secrets
from datetime import UTC, datetime
from typing import Any, Literal

from sqlalchemy import (
    JSON,
    BigInteger,
    ColumnElement,
    DateTime,
    Double,
    ForeignKey,
    Index,
    MetaData,
    String,
    Text,
    TypeDecorator,
    cast,
    false,
    select,
    true,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, column_property, declared_attr, mapped_column

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED: tuple[Status, ...] = ("queued", "running")

Role = Literal["viewer", "editor", "owner"]
CredentialKind = Literal["session", "token", "link"]

# The migrations create this user and their personal project, which has the user's id. Without
# login, every caller is this user; with it, this is the first administrator.
FIRST_USER = "default"


class Moment(TypeDecorator[datetime]):
    """A time in UTC on both databases; SQLite keeps no time zone."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def now() -> datetime:
    """Return the time in UTC."""
    return datetime.now(UTC)


def new_id() -> str:
    """Return a random id of 20 hexadecimal digits."""
    return secrets.token_hex(10)


class Base(DeclarativeBase):
    # Named constraints can be altered by later migrations, on SQLite too.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map = {  # noqa: RUF012
        datetime: Moment,
        float: Double,
        Status: String,
        Role: String,
        CredentialKind: String,
    }


class User(Base):
    """An account. It has no password until its one-time link is used, and is never deleted."""

    __tablename__ = "users"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    name: Mapped[str] = mapped_column(index=True, unique=True)
    password_hash: Mapped[str | None]
    is_admin: Mapped[bool] = mapped_column(default=False)
    is_active: Mapped[bool] = mapped_column(default=True)
    quota_mb: Mapped[int | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Credential(Base):
    """A browser's session, an API token, or a one-time link that sets a password."""

    __tablename__ = "credentials"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    user_id: Mapped[str] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), index=True)
    kind: Mapped[CredentialKind]
    secret_hash: Mapped[str] = mapped_column(index=True, unique=True)
    label: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime]


class IdempotencyKey(Base):
    """The row that a POST with this key created."""

    __tablename__ = "idempotency_keys"

    user_id: Mapped[str] = mapped_column(
        ForeignKey("users.id", ondelete="CASCADE"), primary_key=True
    )
    key: Mapped[str] = mapped_column(primary_key=True)
    fingerprint: Mapped[str]
    row_id: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)


class Project(Base):
    __tablename__ = "projects"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    name: Mapped[str]


class Member(Base):
    """Somebody who may see a project. Each project has one owner."""

    __tablename__ = "members"

    project_id: Mapped[str] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True
    )
    user_id: Mapped[str] = mapped_column(
        ForeignKey("users.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    role: Mapped[Role]


class Owned(Base):
    """A row that belongs to a project."""

    __abstract__ = True

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    project_id: Mapped[str] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), index=True
    )
    created_at: Mapped[datetime] = mapped_column(default=now)


class Dataset(Owned):
    """One version of a table. Its rows and columns never change.

    history_id   is shared by the versions of one data set, which have one name and one project
    is_current   it is the version of its history that lists show, and to which steps apply
    previous_id  the version of its history to which Undo leads
    file_name    what an upload's file was called, whatever the data set's name is now
    is_deleted   it is hidden, and its bytes are still being erased
    is_staged    is no longer used; SQLite before 3.35 cannot drop a column
    """

    __tablename__ = "datasets"

    name: Mapped[str]
    n_rows: Mapped[int]
    columns: Mapped[list[dict[str, Any]]] = mapped_column(JSON)
    notes: Mapped[list[dict[str, Any]]] = mapped_column(JSON)
    read_options: Mapped[dict[str, Any]] = mapped_column(JSON)
    file_hash: Mapped[str] = mapped_column(server_default="")
    stored_bytes: Mapped[int] = mapped_column(BigInteger, server_default="0")
    derivation: Mapped[dict[str, Any] | None] = mapped_column(JSON)
    is_staged: Mapped[bool] = mapped_column(server_default=false())
    is_deleted: Mapped[bool] = mapped_column(server_default=false())
    history_id: Mapped[str] = mapped_column(default=new_id, server_default="", index=True)
    is_current: Mapped[bool] = mapped_column(default=True, server_default=true())
    previous_id: Mapped[str | None]
    file_name: Mapped[str] = mapped_column(default="", server_default="")


class Report(Base):
    """What a project's members have gathered for a paper, from any version of one data set."""

    __tablename__ = "reports"

    history_id: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[dict[str, Any]] = mapped_column(JSON)


class Chunk(Base):
    """A piece of a data set's original file, or of its stored table."""

    __tablename__ = "chunks"

    dataset_id: Mapped[str] = mapped_column(
        ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True
    )
    file: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    content: Mapped[bytes]


class LargeCovariance(Base):
    """The `covariance` of a fit with many coefficients, whose stored result then lacks that key.

    It may take megabytes, and pages, lists and further analyses all read the result without it.
    """

    __tablename__ = "covariances"

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    content: Mapped[dict[str, Any]] = mapped_column(JSON)


class Job(Owned):
    """Work for a worker. The row is the source of truth; messages only wake workers.

    name         what a user has called it, if anything
    owner_id     the user who asked for it
    provenance   the specifications, data and seed that it is computed from
    priority     lower goes first
    attempt      raised by each claim; a worker's writes must name its own
    deaths       the workers that were lost while running it
    lease_until  seconds since 1970 by the database's clock
    compiling    its worker's numerical core is not compiled yet
    version      the release that wrote the result
    view         what a page shows of the result; fits, chunks and older rows have none
    parent_id    the long job of which it is a chunk; only a chunk's status can be `held`
    """

    __tablename__ = "jobs"
    __table_args__ = (
        Index(None, "status", "project_id"),
        Index(None, "parent_id", "status", "finished_at"),
        Index(None, "owner_id", "started_at"),
    )

    kind: Mapped[str]
    name: Mapped[str | None]
    owner_id: Mapped[str] = mapped_column(server_default=FIRST_USER)
    provenance: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    dataset_id: Mapped[str | None] = mapped_column(
        ForeignKey("datasets.id", ondelete="CASCADE"), index=True
    )
    request: Mapped[dict[str, Any]] = mapped_column(JSON)
    priority: Mapped[int]
    status: Mapped[Status] = mapped_column(default="queued")
    parent_id: Mapped[str | None]  # `store.deletion` removes a job's chunks with it
    progress: Mapped[float] = mapped_column(default=0.0)
    seconds_left: Mapped[float | None]
    seconds_spent: Mapped[float] = mapped_column(server_default="0")
    compiling: Mapped[bool] = mapped_column(default=False)
    attempt: Mapped[int] = mapped_column(default=0)
    deaths: Mapped[int] = mapped_column(default=0)
    worker: Mapped[str | None]
    lease_until: Mapped[float | None]
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    version: Mapped[str | None]
    # JSON, because it may quote a cell with a NUL, which Postgres refuses in text.
    error: Mapped[str | None] = mapped_column(JSON(none_as_null=True))
    view: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True), deferred=True)
    # Keep it the last column on SQLite, as migration 0006 does.
    result: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    result_json: Mapped[str | None] = column_property(cast(result, Text), deferred=True)

    @declared_attr
    def covariance_json(cls) -> Mapped[str | None]:
        """The text of its `LargeCovariance`, if it has one."""
        text = select(cast(LargeCovariance.content, Text)).where(LargeCovariance.job_id == cls.id)
        return column_property(text.scalar_subquery(), deferred=True)

    @property
    def whole_result_json(self) -> str:
        """The result as JSON, with a covariance that is stored apart put back."""
        text = self.result_json or "null"
        if self.covariance_json is None:
            return text
        return f'{text.removesuffix("}")},"covariance":{self.covariance_json}}}'


class Pulse(Base):
    """A server or `tierfit worker` whose processes are able to work.

    alive_until  seconds since 1970 by the database's clock
    trouble      why one of them cannot store its result
    """

    __tablename__ = "pulses"

    name: Mapped[str] = mapped_column(primary_key=True)
    alive_until: Mapped[float]
    trouble: Mapped[str | None]


class Input(Base):
    """An earlier job, or a data set beside its own, that a job is computed from.

    A job is deleted with any of its inputs, which `store.deletion` sees to.
    """

    __tablename__ = "inputs"

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    source_job_id: Mapped[str | None] = mapped_column(
        ForeignKey("jobs.id", ondelete="CASCADE"), index=True
    )
    dataset_id: Mapped[str | None] = mapped_column(
        ForeignKey("datasets.id", ondelete="CASCADE"), index=True
    )


def is_fit_behind(job_id: str) -> ColumnElement[bool]:
    """Return the condition that a job is a fit from which this one was computed."""
    return Job.id.in_(select(Input.source_job_id).filter_by(job_id=job_id)) & (Job.kind == "fit")
