"""Connections and transactions, alike on SQLite and Postgres."""

import selectors
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from threading import Lock, Thread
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
)
from sqlalchemy.exc import DisconnectionError
from sqlalchemy.orm import Session, sessionmaker

from tierfit_worker.settings import Settings

_LOG_PAGES = 1000  # SQLite's default
_CONNECTIONS = 15
# `select` fails past 1,024 open files, but Windows has no `poll`.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
_OPTIONS: dict[str, dict[str, Any]] = {
    "sqlite": {"connect_args": {"timeout": 60}},
    # Each statement sees its own snapshot anyway, so a reader's transaction would add only trips.
    "postgresql": {"connect_args": {"connect_timeout": 5}, "isolation_level": "AUTOCOMMIT"},
}
_CLOCKS = {
    "sqlite": "((julianday('now') - 2440587.5) * 86400.0)",
    "postgresql": "CAST(extract(epoch FROM clock_timestamp()) AS double precision)",
}


class Database:
    """One process's pool of connections. Rows stay readable after their transaction."""

    def __init__(self, settings: Settings) -> None:
        url = database_url(settings)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        if self.is_sqlite:
            _make_private(Path(url.database or ""))
        self.engine = create_engine(
            url,
            hide_parameters=True,  # keeps users' data out of logs
            # Connections are opened when first needed, and kept: each costs Postgres a process.
            pool_size=_CONNECTIONS,
            max_overflow=0,
            pool_use_lifo=True,
            # A result may hold millions of numbers, over which `json` takes many times as long.
            json_serializer=lambda value: to_json(value).decode(),
            json_deserializer=from_json,
            **_OPTIONS["sqlite" if self.is_sqlite else "postgresql"],
        )
        if self.is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite)
            writer = self.engine.execution_options(writes=True)
        else:
            event.listen(self.engine, "checkout", _refuse_if_closed)
            event.listen(self.engine, "before_cursor_execute", _choose_format, named=True)
            writer = self.engine.execution_options(isolation_level="READ COMMITTED")
        # Seconds since 1970. Leases use it, because the workers' own clocks may disagree.
        self.clock = literal_column(_CLOCKS[self.engine.dialect.name], Double)
        self._readers = sessionmaker(self.engine, autoflush=False)
        self._writers = sessionmaker(writer, expire_on_commit=False)
        # SQLite does not wait for a checkpoint under way, but gives up the second one.
        self._checkpointing = Lock()

    def reading(self) -> AbstractContextManager[Session]:
        return self._readers()

    def writing(self) -> AbstractContextManager[Session]:
        return self._writers.begin()

    @contextmanager
    def writing_files(self) -> Iterator[Session]:
        """`writing`, without the wait while SQLite copies its log into the main file.

        What is committed is already safe in the log. Call `checkpoint_soon` after the last.
        """
        if not self.is_sqlite:
            with self.writing() as session:
                yield session
            return
        with self.engine.connect().execution_options(writes=True) as connection:
            raw = connection.connection.cursor()
            raw.execute("PRAGMA wal_autocheckpoint=0").fetchall()
            try:
                with self._writers(bind=connection) as session, session.begin():
                    yield session
            finally:
                raw.execute(f"PRAGMA wal_autocheckpoint={_LOG_PAGES}").fetchall()

    def checkpoint_soon(self) -> None:
        if self.is_sqlite:
            Thread(target=self._checkpoint, args=["PASSIVE"]).start()

    def lock(self, session: Session, name: str) -> None:
        """Let one writing transaction at a time pass under this name, as SQLite always does."""
        if not self.is_sqlite:
            session.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))

    def erase_deleted(self) -> None:
        """Empty SQLite's write-ahead log, which still holds copies of deleted rows."""
        if self.is_sqlite:
            self._checkpoint("TRUNCATE")

    def _checkpoint(self, mode: str) -> None:
        with self._checkpointing, closing(self.engine.raw_connection()) as connection:
            connection.cursor().execute(f"PRAGMA wal_checkpoint({mode})")


def database_url(settings: Settings) -> URL:
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.data_dir / "tierfit.sqlite"))
    url = make_url(settings.database_url)
    is_postgres = url.drivername.startswith("postgres")
    return url.set(drivername="postgresql+psycopg") if is_postgres else url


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


def _refuse_if_closed(connection: Any, *_: Any) -> None:
    """An idle connection has something to read only if Postgres has ended it. Saves a ping."""
    with _Selector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        if selector.select(timeout=0):
            raise DisconnectionError  # the pool opens another


def _choose_format(*, cursor: Any, context: Any, **_: Any) -> None:
    """Postgres sends bytes as hexadecimal text, unless a statement has the option `binary`."""
    if context and context.execution_options.get("binary"):
        from psycopg.pq import Format

        cursor.format = Format.BINARY


def _configure_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # `_begin_sqlite` starts the transactions
    # Larger pages halve the time to store a file. Only a new store takes the size.
    for pragma in ("page_size=16384", "journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A reader that turns into a writer fails at once if another wrote first; IMMEDIATE waits.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
