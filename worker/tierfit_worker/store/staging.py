"""Stores a new data set. Large files go ahead, under a row that is hidden until it is whole."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress

from sqlalchemy import ColumnElement, and_, exists, select
from sqlalchemy.orm import Session

from tierfit_worker.store.database import Database
from tierfit_worker.store.deletion import finish_erasing, mark_deleted
from tierfit_worker.store.disk import require_disk_room
from tierfit_worker.store.faults import BusyError, StoreError
from tierfit_worker.store.files import chunks_of, save_chunks
from tierfit_worker.store.tables import Dataset, new_id, now

_MANY_BYTES = 4 << 20


class _AbandonedError(Exception):
    """Rolls back a file that is no longer wanted."""


class NewDataset:
    """Add its files, complete its row, and `save` it. Leaving the block unsaved erases it all."""

    def __init__(self, database: Database, row: Dataset) -> None:
        self.row, self._database = row, database
        self._files: dict[str, Sequence[memoryview]] = {}
        self._ahead: dict[str, Future[None]] = {}
        self._writer = ThreadPoolExecutor(1)
        self._has_ended = False
        row.id, row.stored_bytes = new_id(), 0

    def __enter__(self) -> "NewDataset":
        return self

    def __exit__(self, *_: object) -> None:
        self._has_ended = True
        self._writer.shutdown()
        if not self._ahead:
            return
        was_rolled_back = any(future.exception() for future in self._ahead.values())
        if was_rolled_back:  # which may have filled the disk with its log
            self._database.erase_deleted()
        with suppress(StoreError):  # or else the sweep erases it
            erase_staged(self._database, Dataset.id == self.row.id)
        self._database.checkpoint_soon()

    def add_file(self, file: str, pieces: Sequence[memoryview]) -> None:
        """`file` is "original" or "table"."""
        self._files[file] = pieces
        self.row.stored_bytes += sum(map(len, pieces))
        if self.row.stored_bytes > _MANY_BYTES:
            self._ahead[file] = self._writer.submit(self._stage, file, is_first=not self._ahead)

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """The transaction in which to `save`."""
        self._writer.shutdown()
        with self._database.writing_files() if self._ahead else self._database.writing() as session:
            yield session

    def save(self, session: Session) -> None:
        # Another server that starts meanwhile erases the row.
        is_staged = session.get(Dataset, self.row.id, with_for_update=True) if self._ahead else None
        if is_staged and is_staged.is_deleted:
            raise BusyError
        self.row.created_at, self.row.is_staged = now(), False
        if is_staged:
            session.merge(self.row)
        else:
            session.add(self.row)
        session.flush()
        for file, pieces in self._files.items():
            if not (is_staged and file in self._ahead) or self._ahead[file].exception():
                self._require_room(session, file)
                save_chunks(session, self.row.id, file, chunks_of(pieces))

    def _stage(self, file: str, *, is_first: bool) -> None:
        with self._database.writing_files() as session:
            self._require_room(session, file)
            if is_first:
                blank = {"name": "", "n_rows": 0, "columns": [], "notes": [], "read_options": {}}
                place = {"id": self.row.id, "project_id": self.row.project_id}
                session.add(Dataset(**place, **blank, is_staged=True))
                session.flush()
            save_chunks(session, self.row.id, file, self._while_wanted(file))

    def _require_room(self, session: Session, file: str) -> None:
        require_disk_room(self._database, session, sum(map(len, self._files[file])))

    def _while_wanted(self, file: str) -> Iterator[bytearray | memoryview]:
        for chunk in chunks_of(self._files[file]):
            if self._has_ended:
                raise _AbandonedError
            yield chunk


def erase_staged(database: Database, *which: ColumnElement[bool]) -> bool:
    """Erase uploads that were never completed. Returns whether there was any."""
    abandoned = and_(Dataset.is_staged, ~Dataset.is_deleted, *which)
    with database.reading() as session:
        if not session.scalar(select(exists().where(abandoned))):
            return False
    with database.writing() as session:
        mark_deleted(session, abandoned)
    finish_erasing(database)
    return True
