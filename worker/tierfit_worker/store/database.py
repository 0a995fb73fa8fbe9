"""Connections and transactions, alike on SQLite and Postgres."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import (
    URL,
    Connection,
    Double,
    create_engine,
    event,
    func,
    literal_column,
    make_url,
    select,
    text,
)
from sqlalchemy.orm import Session, sessionmaker

from tierfit_worker.resources import shipped_folder
from tierfit_worker.settings import Settings
from tierfit_worker.store.driver_errors import named_faults
from tierfit_worker.store.faults import DiskFullError, OutdatedError, StoreError

# Larger pages than SQLite's usual 4 KB save a quarter of an upload. Only a new store takes them.
_PAGE_BYTES = 16384
# SQLite's log is copied into the main file at so many pages, and then cut back to that size.
_LOG_PAGES = 256
_SQLITE_WAIT_SECONDS = 60
_CONNECTIONS = 15
_OPTIONS: dict[str, dict[str, Any]] = {
    "sqlite": {"connect_args": {"timeout": _SQLITE_WAIT_SECONDS}},
    # Each statement sees its own snapshot anyway, so a reader's transaction would add only trips.
    "postgresql": {
        "isolation_level": "AUTOCOMMIT",
        "pool_pre_ping": True,
        "connect_args": {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 30_000},
    },
}
# Postgres frees the locks of a frozen process before those who wait for them give up.
_POSTGRES_TIMEOUTS = "SET idle_in_transaction_session_timeout = '10s'; SET lock_timeout = '30s'"
# `pg_settings` has the folder only for a role that may know it.
_POSTGRES_FOLDER = """
    SELECT coalesce(
        nullif(pg_tablespace_location(dattablespace), ''),
        (SELECT setting FROM pg_settings WHERE name = 'data_directory'))
    FROM pg_database
    WHERE datname = current_database()
        AND (inet_server_addr() IS NULL OR inet_server_addr() = inet_client_addr())
"""
_CLOCKS = {
    "sqlite": "((julianday('now') - 2440587.5) * 86400.0)",
    "postgresql": "CAST(extract(epoch FROM clock_timestamp()) AS double precision)",
}


@dataclass(frozen=True)
class Json:
    """A value for a JSON column that is already encoded."""

    content: bytes


class Database:
    """One process's pool of connections. Rows stay readable after their transaction.

    file    SQLite's main file
    folder  one on the disk that holds the store, where that is known to be on this machine
    """

    def __init__(self, settings: Settings) -> None:
        url = database_url(settings)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.file = Path(url.database or "") if self.is_sqlite else None
        self.folder = self.file.parent if self.file else settings.database_disk
        if self.file:
            _make_private(self.file)
        self.engine = create_engine(
            url,
            hide_parameters=True,  # keeps users' data out of logs
            # Connections are opened when first needed, and kept: each costs Postgres a process.
            pool_size=_CONNECTIONS,
            max_overflow=0,
            pool_use_lifo=True,
            # A result may hold millions of numbers, over which `json` takes many times as long.
            json_serializer=_as_json,
            json_deserializer=from_json,
            **_OPTIONS["sqlite" if self.is_sqlite else "postgresql"],
        )
        if self.is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite)
            writer = self.engine.execution_options(writes=True)
        else:
            event.listen(self.engine, "connect", self._configure_postgres)
            event.listen(self.engine, "before_cursor_execute", _choose_format, named=True)
            writer = self.engine.execution_options(isolation_level="READ COMMITTED")
        # Seconds since 1970. Leases use it, because the workers' own clocks may disagree.
        self.clock = literal_column(_CLOCKS[self.engine.dialect.name], Double)
        self._readers = sessionmaker(self.engine, autoflush=False)
        self._writers = sessionmaker(writer, expire_on_commit=False)
        # SQLite does not wait for a checkpoint under way, but gives up the second one.
        self._checkpointing = Lock()
        self.log_holds_deleted = self.is_sqlite  # an earlier run may have left some

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """Yield a session that commits nothing. A fault of the store raises a `StoreError`."""
        with named_faults(), self._readers() as session:
            yield session

    @contextmanager
    def writing(self, *, migrating: bool = False) -> Iterator[Session]:
        """Yield a session in a transaction, unless the tables are no longer this release's."""
        try:
            with named_faults(), self._writers.begin() as session:
                if not migrating:
                    require_this_release(session)
                yield session
        except DiskFullError:
            self.erase_deleted(seconds=0.05)  # the log keeps the room of what was rolled back
            raise

    def lock(self, session: Session, name: str) -> None:
        """Let one writing transaction at a time pass under this name, as SQLite always does."""
        if not self.is_sqlite:
            session.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))

    def note_deletion(self) -> None:
        """Record that SQLite's log holds copies of deleted rows, until `erase_deleted`."""
        self.log_holds_deleted = self.is_sqlite

    def erase_deleted(self, *, seconds: float = 1) -> None:
        """Empty SQLite's write-ahead log, which still holds copies of deleted rows.

        That must wait for readers, and holds up all writers meanwhile. So after `seconds` it
        leaves `log_holds_deleted` set, and the sweep tries again.
        """
        if self.is_sqlite:
            self.log_holds_deleted = False
            if not self._empty_log(seconds):
                self.log_holds_deleted = True

    def _empty_log(self, seconds: float) -> bool:
        """Return whether the whole log was copied into the main file."""
        with (
            suppress(StoreError),
            named_faults(),
            self._checkpointing,
            closing(sqlite3.connect(self.file or "", timeout=seconds)) as connection,
        ):
            is_blocked, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            return not is_blocked
        return False

    def _configure_postgres(self, connection: Any, _: Any) -> None:
        connection.execute(_POSTGRES_TIMEOUTS)
        if self.folder is None and (row := connection.execute(_POSTGRES_FOLDER).fetchone()):
            self.folder = row[0] and Path(row[0])


@cache
def this_revision() -> str:
    """Return the number of this release's last migration."""
    scripts = shipped_folder("tierfit_worker", "alembic") / "versions"
    return max(script.name.partition("_")[0] for script in scripts.glob("[0-9]*.py"))


def require_this_release(session: Session) -> None:
    """Raise `OutdatedError` if another release has migrated the tables."""
    if session.scalar(text("SELECT version_num FROM alembic_version")) != this_revision():
        raise OutdatedError


def database_url(settings: Settings) -> URL:
    """Return the URL of the settings' database, or of the SQLite file in their data folder."""
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.data_dir / "tierfit.sqlite"))
    url = make_url(settings.database_url)
    is_postgres = url.drivername.startswith("postgres")
    return url.set(drivername="postgresql+psycopg") if is_postgres else url


def _as_json(value: Any) -> str:
    return (value.content if isinstance(value, Json) else to_json(value)).decode()


def _make_private(path: Path) -> None:
    """Only its owner may read the store, also one that was copied here with looser rights."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Not `touch` alone: closing a file drops the locks that this process holds on it.
    if not path.exists():
        path.touch(mode=0o600)
    for ending in ("", "-wal", "-shm"):
        # Some file systems have no permissions, and SQLite's side files come and go.
        with suppress(OSError):
            Path(f"{path}{ending}").chmod(0o600)


def _choose_format(*, cursor: Any, context: Any, **_: Any) -> None:
    """Postgres sends bytes as hexadecimal text, unless a statement has the option `binary`."""
    if context and context.execution_options.get("binary"):
        from psycopg.pq import Format

        cursor.format = Format.BINARY


def _configure_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # `_begin_sqlite` starts the transactions
    for pragma in (
        f"page_size={_PAGE_BYTES}",
        "journal_mode=WAL",
        f"wal_autocheckpoint={_LOG_PAGES}",
        f"journal_size_limit={_LOG_PAGES * _PAGE_BYTES}",
        "foreign_keys=ON",
        "secure_delete=ON",
    ):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A reader that turns into a writer fails at once if another wrote first; IMMEDIATE waits.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
