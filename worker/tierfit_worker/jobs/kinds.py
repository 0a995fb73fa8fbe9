"""The kinds of job, and the function that does each one's work."""

from collections.abc import Callable
from itertools import zip_longest

from pydantic import BaseModel

from tierfit.analyses import ANALYSES, run_comparison
from tierfit.inference.covariance import with_covariance
from tierfit_worker.jobs.recent_fits import make_fit, recall_fit, table_of
from tierfit_worker.jobs.requests import AnalysisOrder, ComparisonOrder
from tierfit_worker.store.database import Database
from tierfit_worker.store.tables import Job


def _fit(database: Database, job: Job) -> BaseModel:
    return with_covariance(make_fit(database, job)).result


def _analysis(database: Database, job: Job) -> BaseModel:
    analysis = ANALYSES[job.kind]
    order = AnalysisOrder(**job.request)
    more = {"table": table_of(database, order.new_dataset_id)} if order.new_dataset_id else {}
    return analysis.run(recall_fit(database, order.fit_id), analysis.parse(order.options), **more)


def _comparison(database: Database, job: Job) -> BaseModel:
    order = ComparisonOrder(**job.request)
    result = run_comparison([recall_fit(database, fit_id) for fit_id in order.fit_ids])
    models = [
        model.model_copy(update={"title": title})
        for model, title in zip_longest(result.models, order.titles)
    ]
    return result.model_copy(update={"models": models})


KINDS: dict[str, Callable[[Database, Job], BaseModel]] = {
    "fit": _fit,
    "comparison": _comparison,
    **dict.fromkeys(ANALYSES, _analysis),
}
