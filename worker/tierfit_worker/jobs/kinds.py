"""The kinds of job, and the function that does each one's work."""

from collections.abc import Callable

from pydantic import BaseModel

from tierfit.fitting import fit_spec
from tierfit.model.spec import parse_spec
from tierfit.result import FitResult
from tierfit_worker.store.database import Database
from tierfit_worker.store.files import load_table
from tierfit_worker.store.tables import Dataset, Job


def _fit(database: Database, job: Job) -> FitResult:
    with database.reading() as session:
        dataset = session.get_one(Dataset, job.dataset_id)
    return fit_spec(
        load_table(database, dataset), parse_spec(**job.request), null_models=True
    ).result


KINDS: dict[str, Callable[[Database, Job], BaseModel]] = {"fit": _fit}
