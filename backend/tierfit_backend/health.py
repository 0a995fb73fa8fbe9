"""Whether the service can take jobs."""

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field
from sqlalchemy import select

from tierfit_worker.jobs.lifecycle import VERSION

router = APIRouter(tags=["service"])


class Health(BaseModel):
    status: str = "ok"
    version: str = VERSION
    runner: str = Field(description="`local` or `celery`.")
    compiling: bool = Field(description="The core is being compiled; fits work, but start slowly.")


@router.get("/health")
def read_health(request: Request) -> Health:
    """200 when the service can take jobs, and 503 with the reason when it cannot."""
    state = request.app.state
    with state.database.reading() as session:
        session.execute(select(1))
    if fault := state.runner.fault():
        raise HTTPException(503, fault)
    return Health(runner=state.runner.name, compiling=state.runner.is_compiling())
