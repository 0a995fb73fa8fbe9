"""What the web process can tell of a model before any worker has spent memory on it."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Semaphore

import pandas as pd

from tierfit_backend.context import Context
from tierfit_backend.datasets.service import get_dataset
from tierfit_worker.store.files import load_table
from tierfit_worker.store.tables import Dataset

_FEW_ROWS = 10_000
# Small tables have turns of their own, so that they never wait for large ones.
_small_turns, _large_turns = Semaphore(2), Semaphore(2)


@contextmanager
def turn_for(dataset: Dataset) -> Iterator[None]:
    """Hold it while a design of this data set exists, for one may take gigabytes."""
    with _large_turns if dataset.n_rows > _FEW_ROWS else _small_turns:
        try:
            yield
        finally:
            _return_freed_memory()


@contextmanager
def table_to_check(context: Context, dataset_id: str) -> Iterator[pd.DataFrame]:
    """The table, within its `turn_for`."""
    dataset = get_dataset(context, dataset_id=dataset_id)
    with turn_for(dataset):
        yield load_table(context.database, dataset)


def _return_freed_memory() -> None:
    """glibc would keep a design's worth of it for each of the server's many threads."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
