"""Opens a database and brings it up to this release's tables."""

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import func, select
from sqlalchemy.exc import ArgumentError, DBAPIError

from tierfit.errors import InputError
from tierfit_worker.resources import shipped_folder
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database

_MIGRATION_LOCK = int.from_bytes(b"tierfit")


def open_migrated(settings: Settings) -> Database:
    try:
        database = Database(settings)
        _migrate(database)
    except DBAPIError as error:
        raise InputError(f"Cannot open the database: {error.orig}") from None
    except (ArgumentError, OSError, ValueError) as error:
        raise InputError(f"Cannot open the database: {error}") from None
    except CommandError as error:
        raise InputError(f"A newer release of tierfit wrote this database. {error}") from None
    return database


def _migrate(database: Database) -> None:
    config = Config()
    scripts = shipped_folder("tierfit_worker", "alembic")
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    with database.writing() as session:
        if not database.is_sqlite:  # the server and its workers may start at the same moment
            session.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        config.attributes["connection"] = session.connection()
        command.upgrade(config, "head")
