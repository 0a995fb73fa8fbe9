"""A data set's bytes. They live in the database, so that workers need no shared disk."""

from collections.abc import Mapping

import pandas as pd
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from tierfit.errors import InputError
from tierfit.tables.stored import from_stored
from tierfit_worker.store.database import Database
from tierfit_worker.store.disk import require_disk_room
from tierfit_worker.store.memory import RowCache
from tierfit_worker.store.tables import Chunk, Dataset

_CHUNK_BYTES = 4 << 20
_CACHE_BYTES = 512 << 20

_tables: RowCache[pd.DataFrame] = RowCache(
    Dataset, _CACHE_BYTES, lambda table: table.memory_usage(deep=True).sum()
)


def save_dataset(
    database: Database, session: Session, dataset: Dataset, files: Mapping[str, bytes]
) -> None:
    """Add a data set's row and its `files`, which are named as for `load_file`."""
    require_disk_room(database, session, sum(map(len, files.values())))
    session.add(dataset)
    session.flush()
    for file, content in files.items():
        for position, start in enumerate(range(0, len(content), _CHUNK_BYTES)):
            chunk = memoryview(content)[start : start + _CHUNK_BYTES]
            row = {"dataset_id": dataset.id, "file": file, "position": position, "content": chunk}
            session.execute(insert(Chunk), row)


def load_file(database: Database, dataset: Dataset, file: str) -> bytes:
    """Return the "original" as uploaded, or the "table" as stored. Empty if it is deleted."""
    with database.reading() as session:
        pieces = session.scalars(
            select(Chunk.content)
            .where(Chunk.dataset_id == dataset.id, Chunk.file == file)
            .order_by(Chunk.position)
            .execution_options(binary=True)
        )
        content = b"".join(pieces)
        # A deleted data set is erased piece by piece, so some may have been missing.
        is_whole = session.scalar(select(~Dataset.is_deleted).where(Dataset.id == dataset.id))
    return content if is_whole else b""


def load_table(database: Database, dataset: Dataset) -> pd.DataFrame:
    """Return the data set's table. Callers share it, and must not change it."""
    if (table := _tables.get(dataset.id)) is not None:
        return table
    content = load_file(database, dataset, "table")
    if not content:
        raise InputError("The data set has been deleted.")
    table = from_stored(content)
    _tables.put(database, dataset.id, table)
    return table
