"""Finds the caller's own copy of an example, and makes it if there is none."""

from anyio import to_thread

from tierfit_backend.context import Context
from tierfit_backend.datasets.service import get_dataset
from tierfit_backend.errors import ForbiddenError, NotFoundError
from tierfit_backend.examples.catalogue import PROJECT, RECIPES, SPARE, Reserved
from tierfit_backend.idempotency import forget_lasting, recall_lasting, under_lasting_key
from tierfit_backend.jobs.service import get_job, wait_for_job
from tierfit_backend.projects.service import get_project

_WAIT_SECONDS = 300
_NOT_JOBS = ("projects", "datasets")


async def resolve(context: Context, reserved: Reserved) -> str:
    """Return the real id. A job is waited for, since its plots and tables need its result."""
    row_id = await to_thread.run_sync(_find_or_create, context, reserved)
    needs_result = reserved.collection not in _NOT_JOBS and reserved.name != SPARE
    # Without a worker the wait would be in vain, and the route can say at once how the job stands.
    if needs_result and await to_thread.run_sync(context.examiner.trouble) is None:
        await wait_for_job(context, job_id=row_id, seconds=_WAIT_SECONDS, with_result=False)
    return row_id


def _find_or_create(context: Context, reserved: Reserved) -> str:
    if reserved.name == SPARE:
        return _create(context, reserved)
    key = "/".join(reserved)
    if row_id := recall_lasting(context, key):
        if _still_serves(context, reserved, row_id):
            return row_id
        forget_lasting(context, key, row_id)
    # Under the key, requests that come at the same time make one copy between them.
    return _create(under_lasting_key(context, key), reserved)


def _create(context: Context, reserved: Reserved) -> str:
    recipe = RECIPES[reserved]
    source_ids = [_find_or_create(context, source) for source in recipe.sources]
    return recipe.create(context, *source_ids)


def _still_serves(context: Context, reserved: Reserved, row_id: str) -> bool:
    """A copy that has left the examples' project has become the user's own work."""
    try:
        if reserved.collection == "projects":
            return get_project(context, project_id=row_id).role == "owner"
        if reserved.collection == "datasets":
            project_id = get_dataset(context, dataset_id=row_id).project_id
        else:
            job = get_job(context, job_id=row_id, with_result=False)
            if job.status in ("failed", "cancelled"):
                return False
            project_id = job.project_id
    except (NotFoundError, ForbiddenError):
        return False
    return project_id == _find_or_create(context, PROJECT)
