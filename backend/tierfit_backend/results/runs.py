"""The jobs computed from a fit, and what a page shows of a result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from sqlalchemy import ColumnElement, select

from tierfit.report.exports.document import document_of
from tierfit.report.exports.registry import Export, exports_of
from tierfit.report.plots.registry import plots_of
from tierfit.report.tables import Table
from tierfit.result import Record
from tierfit_backend.access import Window
from tierfit_backend.context import Context
from tierfit_backend.jobs.schemas import JobSummary
from tierfit_backend.jobs.service import Kind, get_job, list_jobs
from tierfit_backend.outputs.schemas import PlotRead
from tierfit_backend.outputs.service import result_of
from tierfit_worker.store.tables import Input, Job


class Run(JobSummary):
    request: dict[str, Any]


@dataclass(frozen=True)
class View:
    tables: Sequence[Table]
    notes: Sequence[str]
    plots: Sequence[PlotRead]
    exports: Sequence[Export]


def list_runs(
    context: Context, *, fit_id: str, kinds: Iterable[str], run_id: str | None = None
) -> list[Run]:
    """The newest 200, newest first, without their results."""
    filters: list[ColumnElement[bool]] = [
        Job.id.in_(select(Input.job_id).filter_by(source_job_id=fit_id))
    ]
    if run_id is not None:
        filters.append(Job.id == (run_id if run_id.isalnum() else ""))
    kind = Kind("job", tuple(kinds))
    with context.database.reading() as session:
        return list_jobs(
            context, session, kind, *filters, window=Window(limit=200), schema=Run
        ).items


def view_of(result: Record) -> View:
    document = document_of(result)
    plots = [PlotRead.model_validate(plot) for plot in plots_of(result)]
    return View(document.tables, document.notes, plots, exports_of(document))


# A result never changes, and may hold millions of numbers of which a page shows a few.
@cached(LRUCache(32), key=lambda context, run: run.id, lock=Lock())
def view_of_run(context: Context, run: JobSummary) -> View:
    """`run` has succeeded, and was read by this caller in this request."""
    return view_of(result_of(get_job(context, job_id=run.id)))
