"""Queues a job on a server, and waits for its result."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

from tierfit.errors import InputError, ServerError
from tierfit.library.progress import Report
from tierfit.remote.api import Api, new_key
from tierfit.result import Result

ItsResult = TypeVar("ItsResult", bound=Result)
Job = dict[str, Any]

# The server answers at once when the job ends, and otherwise after this long with its progress.
_WAIT_SECONDS = 1
_UNFINISHED = ("queued", "running")


def run_job(
    api: Api, path: str, body: Mapping[str, Any], report: Report | None = None, total: int = 100
) -> Job:
    """Return the job once it has ended. `report` is told its progress, as a part of `total`.

    An interrupt cancels the job, so that it holds up nobody else's.
    """
    key = new_key()
    job = None
    try:
        job = api.post(path, key, json=body, params={"wait": _WAIT_SECONDS})
        return await_job(api, job, report, total)
    except KeyboardInterrupt:
        with suppress(InputError, ServerError):
            # Under the same key, this only asks for the id whose answer was interrupted.
            job = job or api.post(path, key, json=body, patience=0)
            api.post(f"/jobs/{job['id']}/cancel", patience=0)
        raise


def await_job(api: Api, job: Job, report: Report | None = None, total: int = 100) -> Job:
    """Return the job once it has ended, with the keys that its own collection gave it."""
    while True:
        if report:
            report(int(job["progress"] * total), total)
        if job["status"] not in _UNFINISHED:
            return job
        try:
            job = job | api.get(f"/jobs/{job['id']}", wait=_WAIT_SECONDS)
        except ServerError as error:
            if error.status == 404:
                raise ServerError("The job was deleted on the server.", 404) from None
            remedy = f"The job may still be running: see {page_of(api, job)}"
            raise ServerError(f"{error} {remedy}", error.status) from None


def result_of(api: Api, job: Job, kind: type[ItsResult]) -> ItsResult:
    """Return an ended job's result, with the link to its page, or raise the reason why not."""
    if job["status"] == "cancelled":
        raise ServerError(f"The job was cancelled on the server: see {page_of(api, job)}")
    if job["status"] == "failed":
        raise InputError(job["error"])
    return kind.model_validate(job["result"])._with_origin(url=page_of(api, job))


def page_of(api: Api, job: Job) -> str:
    """Return the address of a job's page."""
    return f"{api.url}/{'fits' if job['kind'] == 'fit' else 'jobs'}/{job['id']}"


def refuse_workers(workers: int) -> None:
    """Refuse a number of processes, which only the server can choose."""
    if workers != 1:
        raise InputError("A server shares the work among its own workers. Leave `workers` out.")
