"""What a job's downloads are called."""

from tierfit.report.exports.registry import Export
from tierfit_backend.context import Context
from tierfit_backend.datasets.download import data_name
from tierfit_backend.datasets.service import get_dataset
from tierfit_backend.web.downloads import file_name
from tierfit_worker.store.tables import Job


def download_name(context: Context, job: Job, what: str, extension: str) -> str:
    """Such as `schools-score-fit.docx`. Without a data set, the job's id tells the files apart."""
    if job.dataset_id is None:
        return file_name(what, job.id[:6], extension=extension)
    dataset = get_dataset(context, dataset_id=job.dataset_id)
    return file_name(data_name(dataset), _outcome(job), what, extension=extension)


def export_name(context: Context, job: Job, export: Export) -> str:
    what = export.name if export.name == "replicates" else job.kind
    if export.holds_data:
        # A script reads this file, so the id keeps the data of one outcome's fits apart.
        what = f"data {job.id[:6]}"
    return download_name(context, job, what, export.extension)


def tidy_table_name(context: Context, job: Job, table: str, extension: str) -> str:
    """Such as `schools-score-fit_coefficients.csv`, or `schools-score-predictions.parquet`."""
    what = table if table == job.kind else f"{job.kind} {table}"
    return download_name(context, job, what, extension)


def _outcome(job: Job) -> str:
    """Empty for a job that follows from no fit, or was stored without its provenance."""
    specs = [job.request] if job.kind == "fit" else (job.provenance or {}).get("specs")
    return specs[0]["formula"].partition("~")[0] if specs else ""
