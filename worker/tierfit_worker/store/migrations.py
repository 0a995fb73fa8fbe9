"""Opens a database and brings it up to this release's tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import inspect, text
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from tierfit.errors import InputError
from tierfit_worker.resources import shipped_folder
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database, database_url, this_revision
from tierfit_worker.store.faults import AwayError, DamagedError


def open_migrated(settings: Settings) -> Database:
    """Open the store, after creating its tables or bringing them up to this release's."""
    with _explained():
        database = Database(settings)
        with database.reading() as session:
            is_current = _revision(session) == this_revision()
        if not is_current:
            with database.writing(migrating=True) as session:
                _migrate(database, session)
    return database


def open_current(settings: Settings) -> Database:
    """Open a store that has this release's tables. Never creates or changes one."""
    database = open_unseen(settings)
    with _explained(), database.reading() as session:
        if _revision(session) != this_revision():
            raise InputError(
                "This database is empty or from another release. Use the release that wrote it, or "
                "start `tierfit serve` once to bring it up to date."
            )
    return database


def open_unseen(settings: Settings) -> Database:
    """Prepare to use a store that exists, without connecting to it yet."""
    with _explained():
        url = database_url(settings)
        if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():
            raise InputError(f"There is no store at {url.database}.")
        return Database(settings)


def _revision(session: Session) -> str | None:
    if not inspect(session.connection()).has_table("alembic_version"):
        return None
    return session.scalar(text("SELECT version_num FROM alembic_version"))


def _migrate(database: Database, session: Session) -> None:
    # Alembic is slow to import, and seldom needed.
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    if not database.is_sqlite:
        session.execute(text("SET LOCAL lock_timeout = 0"))
        session.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
        database.lock(session, "migrations")  # a server and its workers may start together
        if _revision(session):  # each writer reads it first, so none overlaps with the migration
            session.execute(text("LOCK TABLE alembic_version"))
    config = Config(attributes={"connection": session.connection()})
    scripts = shipped_folder("tierfit_worker", "alembic")
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise InputError(f"A newer release of tierfit wrote this database. {error}") from None


@contextmanager
def _explained() -> Iterator[None]:
    """Whoever starts tierfit needs the driver's own words, such as a wrong password."""
    try:
        yield
    except InputError:
        raise
    except (AwayError, DamagedError) as error:
        cause = getattr(error.__cause__, "orig", error)
        raise InputError(f"Cannot open the database: {cause}") from None
    except DBAPIError as error:
        raise InputError(f"Cannot open the database: {error.orig}") from None
    except (ArgumentError, OSError, ValueError) as error:
        raise InputError(f"Cannot open the database: {error}") from None
