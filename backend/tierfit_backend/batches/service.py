from tierfit.batches.plan import check_batch, plan_batch
from tierfit.schemas.batches import BatchRequest
from tierfit_backend.batches.schemas import BatchRead, BatchSummary
from tierfit_backend.context import Context
from tierfit_backend.fits.checks import table_to_check
from tierfit_backend.jobs.collection import Collection
from tierfit_backend.jobs.service import Kind, queue_job
from tierfit_worker.jobs.lifecycle import LONG_PRIORITY
from tierfit_worker.store.tables import Job

KIND = Kind.named("batch")
BATCHES = Collection("/batches", KIND, BatchRead, BatchSummary)


def create_batch(context: Context, *, dataset_id: str, request: BatchRequest) -> Job:
    """Queue a batch, or raise InputError if none of its models can work on the data."""
    order = BatchRequest(spec=request.spec, by=request.by, outcomes=request.outcomes)
    with table_to_check(context, dataset_id) as table:
        check_batch(plan_batch(table, order))
    return queue_job(
        context, kind=KIND.noun, dataset_id=dataset_id, request=order, priority=LONG_PRIORITY
    )
