"""The jobs computed from a fit, and what a page shows of a result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import ColumnElement, select

from tierfit.report.exports.document import document_of
from tierfit.report.exports.registry import Export, exports_of
from tierfit.report.plots.registry import plots_of
from tierfit.report.tables import Table
from tierfit.result import Record
from tierfit.schemas.studies import StudyResult
from tierfit_backend.access import Window
from tierfit_backend.context import Context
from tierfit_backend.jobs.schemas import JobSummary
from tierfit_backend.jobs.service import Kind, get_job, list_jobs
from tierfit_backend.outputs.schemas import PlotRead
from tierfit_backend.outputs.service import result_of
from tierfit_worker.store.memory import RowCache
from tierfit_worker.store.tables import Input, Job


class Run(JobSummary):
    request: dict[str, Any]


@dataclass(frozen=True)
class View:
    """`lead_table` and `lead_plots` are a study's answer; the rest of it starts folded away."""

    tables: Sequence[Table]
    notes: Sequence[str]
    plots: Sequence[PlotRead]
    exports: Sequence[Export]
    lead_table: Table | None = None
    lead_plots: Sequence[PlotRead] = ()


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
    view = View(document.tables, document.notes, plots, exports_of(document))
    return _with_lead(view, result) if isinstance(result, StudyResult) else view


def _with_lead(view: View, study: StudyResult) -> View:
    """Power where one estimator was tried, and otherwise the estimators' bias."""
    table, kind = view.tables[0], "power_curve" if study.search else "bias"
    if study.curves and not study.search and len(study.request.estimators) == 1:
        table, kind = next(t for t in view.tables if t.title == "Power curves"), "power_curve"
        # Labels that are the same in every row only push the figures out of sight.
        kept = [
            k
            for k in range(len(table.header))
            if k >= table.n_labels - 1 or len({row[k] for row in table.rows}) > 1
        ]
        header, *rows = ([row[k] for k in kept] for row in (table.header, *table.rows))
        table = Table(table.title, header, rows, len(kept) - 1)
    plots = [plot for plot in view.plots if plot.kind == kind]
    return replace(view, lead_table=table, lead_plots=plots[:4])


# A result never changes, and may hold millions of numbers of which a page shows a few.
_views: RowCache[View] = RowCache(Job, 32, lambda view: 1)


def view_of_run(context: Context, run: JobSummary) -> View:
    """`run` has succeeded, and was read by this caller in this request."""
    if (view := _views.get(run.id)) is None:
        view = view_of(result_of(get_job(context, job_id=run.id)))
        _views.put(context.database, run.id, view)
    return view
