"""Backup and restore. A backup is a SQLite store, whichever database it came from."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import BinaryIO

from sqlalchemy import Connection, delete, exists, insert, select, text

from tierfit.errors import InputError
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database
from tierfit_worker.store.disk import is_out_of_room, require_disk_room
from tierfit_worker.store.driver_errors import named_faults
from tierfit_worker.store.faults import DiskFullError
from tierfit_worker.store.migrations import open_current, open_migrated
from tierfit_worker.store.tables import (
    FIRST_USER,
    Base,
    Credential,
    Dataset,
    Job,
    Project,
    Pulse,
    User,
)

# Tells a backup from a copy of a live store's file, whose latest rows are in another file.
_MARK = int.from_bytes(b"tfit")
_ROWS_AT_ONCE = 8  # a row may hold megabytes


def back_up(settings: Settings, target: BinaryIO) -> None:
    """Write everything as it stood at one moment. The service may keep running."""
    with _closed(open_current(settings)) as source, _scratch() as (path, scratch):
        with _in_scratch(), _closed(open_migrated(scratch)) as copy, copy.writing() as session:
            _copy(source, session.connection())
            # Restoring must not revive a session or link that has been ended since.
            session.execute(delete(Credential).where(Credential.kind != "token"))
            session.execute(delete(Dataset).where(Dataset.is_deleted))
        with _in_scratch(), closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA journal_mode=DELETE")  # one self-contained file
            connection.execute(f"PRAGMA application_id={_MARK}")
        with path.open("rb") as finished:
            shutil.copyfileobj(finished, target)


def restore(settings: Settings, source: BinaryIO) -> None:
    """Fill an unused database from a backup of this or an earlier release, wholly or not at all."""
    with _scratch() as (path, scratch):
        with _in_scratch():
            with path.open("wb") as file:
                shutil.copyfileobj(source, file)
            _check_backup(path)
            migrated = open_migrated(scratch)
        with (
            _closed(migrated) as copy,
            _closed(open_migrated(settings)) as target,
            target.writing() as session,
        ):
            _check_unused(session.connection())
            require_disk_room(target, session, path.stat().st_size)
            _copy(copy, session.connection())


def _copy(source: Database, target: Connection) -> None:
    # The pulses are those of the workers that run on one database now.
    tables = [table for table in Base.metadata.sorted_tables if table is not Pulse.__table__]
    for table in reversed(tables):
        target.execute(delete(table))
    snapshot = {} if source.is_sqlite else {"isolation_level": "REPEATABLE READ"}
    with source.engine.connect().execution_options(**snapshot) as reader:
        if not source.is_sqlite:  # it waits whenever the target is slow, and locks no row
            reader.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
        for table in tables:
            # Rows that refer to others of their own table come after those.
            links = [key.parent for key in table.foreign_keys if key.references(table)]
            rows = select(table).order_by(*(link.is_not(None) for link in links))
            result = reader.execute(rows.execution_options(yield_per=_ROWS_AT_ONCE))
            for batch in result.mappings().partitions():
                target.execute(insert(table), [dict(row) for row in batch])


def _check_backup(path: Path) -> None:
    try:
        with closing(sqlite3.connect(path)) as connection:
            marked = connection.execute("PRAGMA application_id").fetchone() == (_MARK,)
            sound = marked and connection.execute("PRAGMA quick_check").fetchone() == ("ok",)
            (size,) = connection.execute(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            ).fetchone()
    except sqlite3.DatabaseError:
        sound = False
    if not sound or size != path.stat().st_size:
        raise InputError("This is not a whole file from `tierfit backup`. Nothing was changed.")


def _check_unused(target: Connection) -> None:
    signs = (
        exists().select_from(Dataset),
        exists().select_from(Job),
        exists().where(Project.id != FIRST_USER),
        exists().where(User.password_hash.is_not(None)),
    )
    if any(target.scalar(select(sign)) for sign in signs):
        raise InputError(
            "This database already holds data or accounts, and restoring would overwrite them. "
            "Restore into a new data folder or an empty database."
        )


@contextmanager
def _scratch() -> Iterator[tuple[Path, Settings]]:
    with TemporaryDirectory(prefix="tierfit-") as folder:  # only its owner can enter it
        path = Path(folder) / "backup.sqlite"
        yield path, Settings(database_url=f"sqlite:///{path}")


@contextmanager
def _in_scratch() -> Iterator[None]:
    try:
        with named_faults():
            yield
    except (DiskFullError, OSError) as error:
        if isinstance(error, OSError) and not is_out_of_room(error):
            raise
        raise InputError(
            f"The temporary folder {gettempdir()} has no room for a copy of the store. Free some "
            "space there, or name another in TMPDIR. Nothing was changed."
        ) from None


@contextmanager
def _closed(database: Database) -> Iterator[Database]:
    try:
        yield database
    finally:
        database.engine.dispose()
