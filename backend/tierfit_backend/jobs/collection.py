"""What the REST API does alike for every kind of job. A feature adds only how to create one."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from anyio import to_thread
from fastapi import APIRouter, Path, Response
from sqlalchemy import ColumnElement, select

from tierfit_backend.access import Page, Window
from tierfit_backend.context import Context
from tierfit_backend.datasets.service import find_dataset
from tierfit_backend.jobs import service
from tierfit_backend.jobs.schemas import JobSummary
from tierfit_backend.web.dependencies import CurrentContext, Wait
from tierfit_backend.web.problems import API
from tierfit_worker.store.tables import Input, Job

Read = TypeVar("Read", bound=JobSummary)
Summary = TypeVar("Summary", bound=JobSummary)


@dataclass(frozen=True)
class Collection(Generic[Read, Summary]):
    """The jobs at `path`. One is shown as `read`, and those of a list as `summary`.

    as_stored  `read` is `summary` with a result that goes out as it was stored
    """

    path: str
    kind: service.Kind
    read: type[Read]
    summary: type[Summary]
    as_stored: bool = False

    def get(self, context: Context, job_id: str) -> Read:
        return self.read.model_validate(service.get_job(context, job_id=job_id, kind=self.kind))

    def page(
        self,
        context: Context,
        *filters: ColumnElement[bool],
        window: Window,
        dataset_id: str | None = None,
        fit_id: str | None = None,
    ) -> Page[Summary]:
        """The ids keep the jobs on one data set, or those that follow from one fit."""
        with context.database.reading() as session:
            if dataset_id is not None:
                filters += (Job.dataset_id == find_dataset(context, session, dataset_id).id,)
            if fit_id is not None:
                fit = service.find_job(context, session, fit_id, service.FIT, with_result=False)
                filters += (Job.id.in_(select(Input.job_id).filter_by(source_job_id=fit.id)),)
            return service.list_jobs(
                context, session, self.kind, *filters, window=window, schema=self.summary
            )

    async def answer(self, context: Context, job_id: str, wait: float) -> Response:
        if wait:
            await service.wait_for_job(
                context, job_id=job_id, seconds=wait, kind=self.kind, with_result=False
            )
        # asyncio's few threads contend less than FastAPI's forty, and no upload occupies them.
        content = await asyncio.to_thread(self._as_json, context, job_id)
        return Response(content, media_type="application/json")

    def _as_json(self, context: Context, job_id: str) -> str | bytes:
        if self.as_stored:
            return service.job_as_json(context, job_id=job_id, kind=self.kind, summary=self.summary)
        job = service.get_whole_job(context, job_id=job_id, kind=self.kind)
        return self.read.model_validate(job).model_dump_json()

    async def accept(self, context: Context, create: Callable[[], Job], wait: float) -> Response:
        """The answer to a POST. `create` runs in a thread."""
        job = await to_thread.run_sync(create)
        response = await self.answer(context, job.id, wait)
        response.status_code = 202
        response.headers["Location"] = f"{API}{self.path}/{job.id}"
        return response

    def add_routes(self, router: APIRouter, *, deleting: str) -> None:
        """GET and DELETE of one job, which `deleting` describes."""
        noun = self.kind.noun
        address, in_path = f"{self.path}/{{{noun}_id}}", Path(alias=f"{noun}_id")
        reading = f"One {noun} as a job. Its `result` is there once `status` is `succeeded`."

        @router.get(address, name=f"read_{noun}", description=reading, response_model=self.read)
        async def read(
            job_id: Annotated[str, in_path], context: CurrentContext, wait: Wait = 0
        ) -> Response:
            return await self.answer(context, job_id, wait)

        @router.delete(address, name=f"delete_{noun}", description=deleting, status_code=204)
        def delete(job_id: Annotated[str, in_path], context: CurrentContext) -> None:
            service.delete_job(context, job_id=job_id, kind=self.kind)
