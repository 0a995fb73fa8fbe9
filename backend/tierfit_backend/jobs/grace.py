"""A quick job goes straight to its result, with no waiting page flashing by."""

from anyio import from_thread

from tierfit_backend.context import Context
from tierfit_backend.jobs.service import wait_for_job

GRACE_SECONDS = 1.0


def linger(context: Context, job_id: str) -> None:
    """Wait a moment for a job that a page's thread has just queued."""
    from_thread.run(
        lambda: wait_for_job(context, job_id=job_id, seconds=GRACE_SECONDS, with_result=False)
    )
