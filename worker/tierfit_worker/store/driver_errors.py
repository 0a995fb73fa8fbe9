"""Tells the store's faults apart by the codes of SQLite and Postgres."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import exc

from tierfit_worker.store import faults

_Fault = type[faults.StoreError]

# A code counts if it starts with the key. The first that does so decides.
_SQLITE: dict[str, _Fault] = {
    "SQLITE_FULL": faults.DiskFullError,
    "SQLITE_IOERR_SHMSIZE": faults.DiskFullError,
    "SQLITE_READONLY": faults.ReadOnlyError,
    "SQLITE_BUSY": faults.BusyError,
    "SQLITE_LOCKED": faults.BusyError,
    "SQLITE_PROTOCOL": faults.BusyError,
    "SQLITE_IOERR": faults.DamagedError,
    "SQLITE_CANTOPEN": faults.DamagedError,
    "SQLITE_CORRUPT": faults.DamagedError,
}
_POSTGRES: dict[str, _Fault] = {
    "53100": faults.DiskFullError,
    "25006": faults.ReadOnlyError,
    "55P03": faults.BusyError,  # lock_timeout
    "25P03": faults.BusyError,  # idle_in_transaction_session_timeout
    "40": faults.BusyError,  # a deadlock
    "53300": faults.BusyError,  # too many connections
    "08": faults.AwayError,
    "57": faults.AwayError,  # shut down, or starting
    "58": faults.DamagedError,
}


@contextmanager
def named_faults() -> Iterator[None]:
    """Raise a `StoreError` in place of the driver's error, unless the statement was at fault."""
    try:
        yield
    except exc.TimeoutError as error:  # every connection of the pool is in use
        raise faults.BusyError from error
    except (exc.DBAPIError, sqlite3.Error) as error:
        if fault := _fault_behind(error):
            raise fault from error
        raise


def _fault_behind(error: Exception) -> _Fault | None:
    cause = getattr(error, "orig", error)
    if isinstance(cause, sqlite3.Error):
        code, known = getattr(cause, "sqlite_errorname", ""), _SQLITE
    else:
        code, known = getattr(cause, "sqlstate", None) or "", _POSTGRES
        if not code and isinstance(error, exc.OperationalError):  # the connection itself failed
            return faults.AwayError
    return next((fault for start, fault in known.items() if code.startswith(start)), None)
