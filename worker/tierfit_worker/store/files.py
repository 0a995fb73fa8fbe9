"""A data set's bytes. They live in the database, so that workers need no shared disk."""

from threading import Lock

import pandas as pd
from cachetools import LRUCache, cached
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from tierfit.errors import InputError
from tierfit.tables.parquet import from_parquet
from tierfit_worker.store.database import Database
from tierfit_worker.store.tables import Chunk, Dataset

_CHUNK_BYTES = 4 << 20
_CACHE_BYTES = 512 << 20


def save_files(session: Session, dataset: Dataset, *, original: bytes, parquet: bytes) -> None:
    for file, content in (("original", original), ("table", parquet)):
        for position, start in enumerate(range(0, len(content), _CHUNK_BYTES)):
            piece = content[start : start + _CHUNK_BYTES]
            row = {"dataset_id": dataset.id, "file": file, "position": position, "content": piece}
            session.execute(insert(Chunk), row)


@cached(
    LRUCache(_CACHE_BYTES, getsizeof=lambda table: table.memory_usage(deep=True).sum()),
    key=lambda database, dataset: dataset.table_hash,
    lock=Lock(),
)
def load_table(database: Database, dataset: Dataset) -> pd.DataFrame:
    """The data set's table. Callers share it, and must not change it."""
    with database.reading() as session:
        pieces = session.scalars(
            select(Chunk.content)
            .where(Chunk.dataset_id == dataset.id, Chunk.file == "table")
            .order_by(Chunk.position)
        )
        parquet = b"".join(pieces)
    if not parquet:
        raise InputError("The data set has been deleted.")
    return from_parquet(parquet)
