"""A fit job's model as an object: from memory, or fitted again from the stored data."""

from threading import Lock

import pandas as pd
from cachetools import LRUCache

from tierfit.errors import InputError
from tierfit.fitting import Fit, fit_spec
from tierfit.model.spec import parse_spec
from tierfit_worker.store.database import Database
from tierfit_worker.store.files import load_table
from tierfit_worker.store.tables import Dataset, Job

_PLACES = 4
_CELLS_A_PLACE = 10**7


def _places(fit: Fit) -> int:
    """A large fit takes the places of several. It keeps its whole table alive."""
    cells = fit.table.size + fit.design.n_obs * len(fit.design.fixed.names)
    return min(_PLACES, 1 + cells // _CELLS_A_PLACE)


_recent: LRUCache[str, Fit] = LRUCache(_PLACES, getsizeof=_places)
_lock = Lock()


def recall_fit(database: Database, fit_id: str) -> Fit:
    with _lock:
        fit = _recent.get(fit_id)
    if fit is not None:
        return fit
    with database.reading() as session:
        job = session.get(Job, fit_id)
    if job is None:
        raise InputError("The fit has been deleted.")
    return make_fit(database, job)


def make_fit(database: Database, job: Job) -> Fit:
    fit = fit_spec(table_of(database, job.dataset_id), parse_spec(**job.request), null_models=True)
    with _lock:
        _recent[job.id] = fit
    return fit


def table_of(database: Database, dataset_id: str | None) -> pd.DataFrame:
    with database.reading() as session:
        dataset = session.get(Dataset, dataset_id)
    if dataset is None:
        raise InputError("The data set has been deleted.")
    return load_table(database, dataset)
