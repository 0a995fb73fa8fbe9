"""Copies that a process keeps in memory, for no longer than the rows that they came from."""

import gc
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Lock, Thread
from typing import Generic, TypeVar

from cachetools import LRUCache
from sqlalchemy import select

from tierfit_worker.store.database import Database
from tierfit_worker.store.faults import StoreError
from tierfit_worker.store.tables import Owned

Value = TypeVar("Value")

_LOOK_SECONDS = 2.0
_MOST_ENTRIES = 500  # their ids go into one statement


class RowCache(Generic[Value]):
    """Recent values by the id of a row of `table`. Use it for anything made from users' data.

    A row may be deleted on another machine and a message may be lost, so the cache asks the
    database, every two seconds for as long as it holds anything.
    """

    def __init__(self, table: type[Owned], capacity: int, size: Callable[[Value], int]) -> None:
        self._table = table
        self._values: LRUCache[str, Value] = LRUCache(
            capacity, getsizeof=lambda value: max(size(value), capacity // _MOST_ENTRIES)
        )
        self._lock = Lock()
        self._watching = False

    def get(self, row_id: str) -> Value | None:
        """Return the row's value, or None if it is not held."""
        with self._lock:
            return self._values.get(row_id)

    def put(self, database: Database, row_id: str, value: Value) -> None:
        """Hold a value until its row is deleted, or newer ones need its room."""
        with self._lock, suppress(ValueError):  # larger than the whole cache
            self._values[row_id] = value
            if not self._watching:
                self._watching = True
                Thread(target=self._watch, args=(database,), daemon=True).start()

    def _watch(self, database: Database) -> None:
        while True:
            time.sleep(_LOOK_SECONDS)
            with self._lock:
                held = set(self._values)
                if not held:
                    self._watching = False
                    return
            with suppress(StoreError):  # the next look tries again
                self._forget(held - self._existing(database, held))

    def _existing(self, database: Database, ids: set[str]) -> set[str]:
        with database.reading() as session:
            return set(session.scalars(select(self._table.id).where(self._table.id.in_(ids))))

    def _forget(self, ids: set[str]) -> None:
        with self._lock:
            for row_id in ids:
                self._values.pop(row_id, None)
        if ids:
            gc.collect()  # an idle process would keep reference cycles indefinitely
