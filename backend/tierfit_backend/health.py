"""Whether a job would run."""

import asyncio

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field

from tierfit_worker.health import PATIENCE_SECONDS, UNANSWERED
from tierfit_worker.jobs.lifecycle import VERSION

router = APIRouter(tags=["service"])


class Health(BaseModel):
    status: str = "ok"
    version: str = VERSION
    runner: str = Field(description="`local` or `celery`.")
    compiling: bool = Field(description="The core is being compiled; fits work, but start slowly.")


@router.get("/health")
async def read_health(request: Request) -> Health:
    """200 when a job would run, and 503 with the reason when it would not. Takes under 2 s."""
    state = request.app.state
    # It needs no thread of the pool, all of which may be waiting for the database.
    examination = asyncio.wrap_future(state.examiner.examination())
    try:
        trouble = await asyncio.wait_for(examination, PATIENCE_SECONDS)
    except TimeoutError:
        trouble = UNANSWERED
    if trouble:
        raise HTTPException(503, trouble)
    return Health(runner=state.runner.name, compiling=state.runner.is_compiling())
