from typing import Any

from pydantic import BaseModel

from tierfit.analyses import ANALYSES, Analysis, find_analysis
from tierfit.errors import InputError
from tierfit.model.build import build_design
from tierfit.model.derived.new_rows import read_new_rows
from tierfit.model.derived.recoding import Coding
from tierfit_backend.access import Page, Window
from tierfit_backend.analyses.schemas import AnalysisRead, AnalysisSummary, PredictionsCreate
from tierfit_backend.context import Context
from tierfit_backend.datasets.service import get_dataset
from tierfit_backend.fits import service as fits
from tierfit_backend.fits.checks import table_to_check
from tierfit_backend.fits.schemas import FitRead
from tierfit_backend.jobs.collection import Collection
from tierfit_backend.jobs.service import Kind, queue_job
from tierfit_worker.jobs.lifecycle import FOLLOW_UP_PRIORITY
from tierfit_worker.jobs.requests import AnalysisOrder
from tierfit_worker.store.files import load_table
from tierfit_worker.store.tables import Job

KIND = Kind("analysis", tuple(ANALYSES))
ANALYSIS_JOBS = Collection(
    "/analyses", KIND, AnalysisRead[dict[str, Any]], AnalysisSummary, as_stored=True
)


def create_analysis(
    context: Context, *, fit_id: str, analysis: Analysis, request: BaseModel
) -> Job:
    """Queue an analysis, or raise InputError if it is already clear that it cannot work."""
    fit = fits.get_usable_fit(context, fit_id=fit_id)
    analysis.check(fit.spec, request)
    new_dataset_id = None
    if isinstance(request, PredictionsCreate) and request.dataset_id is not None:
        new_dataset_id = request.dataset_id
        _check_new_rows(context, fit, request, new_dataset_id)
    order = AnalysisOrder(
        fit_id=fit.id,
        options=request.model_dump(exclude_unset=True, exclude={"dataset_id"}),
        new_dataset_id=new_dataset_id,
    )
    return queue_job(
        context,
        kind=analysis.name,
        dataset_id=fit.dataset_id,
        request=order,
        priority=FOLLOW_UP_PRIORITY,
        source_job_ids=[fit.id],
        seed=getattr(request, "seed", None),
        other_dataset_ids=[new_dataset_id] if new_dataset_id else [],
    )


def list_analyses(
    context: Context, *, window: Window, fit_id: str | None = None, kind: str | None = None
) -> Page[AnalysisSummary]:
    filters = [] if kind is None else [Job.kind == find_analysis(kind).name]
    return ANALYSIS_JOBS.page(context, *filters, window=window, fit_id=fit_id)


def _check_new_rows(
    context: Context, fit: FitRead, request: PredictionsCreate, dataset_id: str
) -> None:
    if request.rows is not None:
        raise InputError("Give the new rows once: as `dataset_id`, or as `rows`.")
    new = load_table(context.database, get_dataset(context, dataset_id=dataset_id))
    with table_to_check(context, fit.dataset_id) as table:
        coding = Coding(table, build_design(table, fit.spec))
        read_new_rows(coding, new, with_groups=request.groups == "own")
