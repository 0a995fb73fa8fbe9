"""A job's model as an object: from memory, or fitted again from the stored data."""

import pandas as pd

from tierfit.errors import InputError
from tierfit.fitting import AnyFit, fit_spec
from tierfit.inference.stored_summary import as_stored
from tierfit.model.spec import Spec, parse_spec
from tierfit.model.stored_estimator import has_same_estimator, with_stored_estimator
from tierfit.result import FitResult
from tierfit_worker.store.database import Database
from tierfit_worker.store.files import load_table
from tierfit_worker.store.memory import RowCache
from tierfit_worker.store.tables import Dataset, Job

_PLACES = 4
_CELLS_A_PLACE = 10**7


def _places(fit: AnyFit) -> int:
    """A large fit takes the places of several. It keeps its whole table alive."""
    design = fit.single_fits[0].design
    cells = fit.table.size + design.n_obs * len(design.fixed.names)
    return min(_PLACES, 1 + cells // _CELLS_A_PLACE)


_recent: RowCache[AnyFit] = RowCache(Job, _PLACES, _places)


def recall_fit(database: Database, fit_id: str) -> AnyFit:
    """Return a finished job's fit, from memory or else by fitting it again."""
    if (fit := _recent.get(fit_id)) is not None:
        return fit
    with database.reading() as session:
        job = session.get(Job, fit_id)
    if job is None:
        raise InputError("The fit has been deleted.")
    return make_fit(database, job)


def recall_own_fit(database: Database, job: Job, spec: Spec) -> AnyFit:
    """Return a fit to the job's data set that only this job's chunks use."""
    if (fit := _recent.get(job.id)) is None:
        fit = fit_spec(table_of(database, job.dataset_id), spec)
        _recent.put(database, job.id, fit)
    return fit


def make_fit(database: Database, job: Job) -> AnyFit:
    """Fit the job's model, remember it, and return it."""
    table = table_of(database, job.dataset_id)
    spec = parse_spec(**job.request)
    # The null models take longer than the fit, and all that they add is in its stored result.
    if job.result:
        stored = FitResult.model_validate(job.result)
        # A result without `errors` is from other defaults. Today's may take far longer to fit.
        fit = fit_spec(table, spec) if stored.errors else None
        if fit is None or not has_same_estimator(fit.result, stored):
            fit = fit_spec(table, with_stored_estimator(spec, stored))
        fit = as_stored(fit, stored)
    else:
        fit = fit_spec(table, spec, null_models=True)
    _recent.put(database, job.id, fit)
    return fit


def table_of(database: Database, dataset_id: str | None) -> pd.DataFrame:
    """Return a data set's table, which callers share and must not change."""
    with database.reading() as session:
        dataset = session.get(Dataset, dataset_id)
    if dataset is None:
        raise InputError("The data set has been deleted.")
    return load_table(database, dataset)
