from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from sqlalchemy import select

from tierfit.analyses import ANALYSES
from tierfit.errors import InputError
from tierfit.model.spec import Spec
from tierfit.model.stored_estimator import with_stored_estimator
from tierfit.model.validation import workable_designs
from tierfit.report.equations import model_equations
from tierfit.report.exports.document import Document, Recipe, document_of
from tierfit.report.exports.registry import EXPORTS, Export
from tierfit.result import FitResult, Record
from tierfit.schemas.batches import BatchResult
from tierfit.schemas.bootstrap import BootstrapResult
from tierfit.schemas.comparisons import ComparisonResult
from tierfit.schemas.studies import StudyResult
from tierfit.tables.options import ReadOptions
from tierfit_backend.context import Context
from tierfit_backend.datasets.download import table_name
from tierfit_backend.datasets.service import get_dataset
from tierfit_backend.errors import ConflictError
from tierfit_backend.fits.checks import turn_for
from tierfit_backend.jobs.service import find_job
from tierfit_backend.outputs.names import export_name
from tierfit_backend.outputs.vocabulary import vocabulary_of
from tierfit_worker.jobs.vocabulary import model_behind
from tierfit_worker.store.files import load_table
from tierfit_worker.store.tables import Input, Job

_RESULTS: dict[str, type[Record]] = {
    "fit": FitResult,
    "comparison": ComparisonResult,
    "batch": BatchResult,
    "bootstrap": BootstrapResult,
    "study": StudyResult,
    **{name: analysis.result for name, analysis in ANALYSES.items()},
}


def result_of(job: Job) -> Record:
    if job.status != "succeeded" or job.kind not in _RESULTS:
        raise ConflictError(f"The job {job.id} has no result to show. Its status is {job.status}.")
    return _RESULTS[job.kind].model_validate(job.result)


def get_document(
    context: Context,
    *,
    job: Job,
    server: str,
    further_ids: Sequence[str] = (),
    decimals: int | None = None,
) -> Document:
    """Of a job, and of further ones that were computed from it. `server` is for curl."""
    further = []
    with context.database.reading() as session:
        followers = set(session.scalars(select(Input.job_id).filter_by(source_job_id=job.id)))
        for each in dict.fromkeys(further_ids):
            further.append(find_job(context, session, each))
            if each not in followers:
                raise InputError(f"The job {each} was not computed from {job.id}.")
        model = model_behind(session, job.id, job.kind)
    result = result_of(job)  # refuses a job that has none
    recipe = None
    if job.kind == "fit":
        dataset = get_dataset(context, dataset_id=job.dataset_id or "")
        options = ReadOptions(**dataset.read_options)
        file = table_name(dataset, "parquet") if dataset.derivation else dataset.file_name
        r_data_file = export_name(context, job, EXPORTS["r_data"])
        table = cache(partial(load_table, context.database, dataset))
        spec, stored = Spec(**job.request), FitResult.model_validate(job.result)
        if stored.errors is None:  # It was fitted under other defaults.
            spec = with_stored_estimator(spec, stored)
        recipe = Recipe(spec, file, options, server, r_data_file, table)
    return document_of(
        result,
        *map(result_of, further),
        recipe=recipe,
        model=model,
        vocabulary=vocabulary_of(context, job),
        decimals=decimals,
    )


def write_export(context: Context, *, job: Job, document: Document, export: Export) -> bytes:
    if export.analysis and not export.suits(document):
        raise InputError(f"Run the analysis '{export.analysis}', and export that job.")
    recipe = document.recipe
    if not (recipe and recipe.table and export.reads_data):
        return export.write(document)
    with turn_for(get_dataset(context, dataset_id=job.dataset_id or "")):
        if export.has_equations:
            equations = model_equations(workable_designs(recipe.table(), recipe.spec))
            document = replace(document, equations=equations)
        return export.write(document)
