"""Opens a database and brings it up to this release's tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from sqlalchemy.exc import ArgumentError, DBAPIError

from tierfit.errors import InputError
from tierfit_worker.resources import shipped_folder
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database, database_url


def open_migrated(settings: Settings) -> Database:
    with _explained():
        database, config = Database(settings), _config()
        with database.writing() as session:
            database.lock(session, "migrations")  # a server and its workers may start together
            config.attributes["connection"] = session.connection()
            command.upgrade(config, "head")
    return database


def open_current(settings: Settings) -> Database:
    """Open a store that has this release's tables. Never creates or changes one."""
    with _explained():
        url = database_url(settings)
        is_missing = url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file()
    if is_missing:
        raise InputError(f"There is no store at {url.database}.")
    with _explained():
        database = Database(settings)
        with database.reading() as session:
            revision = MigrationContext.configure(session.connection()).get_current_revision()
    if revision != ScriptDirectory.from_config(_config()).get_current_head():
        raise InputError(
            "This database is empty or from another release. Use the release that wrote it, or "
            "start `tierfit serve` once to bring it up to date."
        )
    return database


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        raise InputError(f"Cannot open the database: {error.orig}") from None
    except (ArgumentError, OSError, ValueError) as error:
        raise InputError(f"Cannot open the database: {error}") from None
    except CommandError as error:
        raise InputError(f"A newer release of tierfit wrote this database. {error}") from None


def _config() -> Config:
    config = Config()
    scripts = shipped_folder("tierfit_worker", "alembic")
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    return config
