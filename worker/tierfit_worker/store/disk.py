"""Keeps the store from filling its disk, since even a deletion needs some room."""

import errno
import shutil
from contextlib import suppress
from pathlib import Path

from sqlalchemy import text
from sqlalchemy.orm import Session

from tierfit_worker.settings import MEGABYTE
from tierfit_worker.store.database import Database
from tierfit_worker.store.faults import DiskFullError

# A twentieth of the disk is kept free, within these bounds.
_LEAST_RESERVE, _MOST_RESERVE = 12 * MEGABYTE, 256 * MEGABYTE

_SQLITE_SIZES = text(
    "SELECT page_count * page_size, freelist_count * page_size "
    "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)


def require_disk_room(database: Database, session: Session, n_bytes: int = 0) -> None:
    """Raise `DiskFullError` if storing so much would cut into the reserve.

    Nothing is known of a disk on another machine. There the write itself fails.
    """
    spare = spare_bytes(database)
    if spare is None:
        return
    # Both databases write everything twice: to their log, and then to its place.
    needed = 2 * n_bytes
    if database.file:
        size, reusable = session.execute(_SQLITE_SIZES).one()
        spare -= max(size - database.file.stat().st_size, 0)  # as yet only in the log
        needed -= min(reusable, n_bytes)
    if spare < 0:
        raise DiskFullError
    if spare < needed:
        raise DiskFullError(
            f"The disk that holds the database is too full: this needs {needed / MEGABYTE:,.1f} MB "
            f"there, and {spare / MEGABYTE:,.1f} MB can be used. Free some space on it."
        )


def is_full(database: Database) -> bool:
    """Whether the disk is known to have less than the reserve. It does not ask the database."""
    return (spare_bytes(database) or 0) < 0


def spare_bytes(database: Database) -> int | None:
    """Return the free space beyond the reserve, or None if the disk cannot be seen from here."""
    folder: Path | None = database.folder
    with suppress(OSError):
        if folder:
            total, _, free = shutil.disk_usage(folder)
            return free - min(max(total // 20, _LEAST_RESERVE), _MOST_RESERVE)
    return None


def is_out_of_room(error: BaseException | None) -> bool:
    """Whether a file could not be written for lack of space or quota."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
