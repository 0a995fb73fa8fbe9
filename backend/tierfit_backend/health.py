"""Whether the service can take jobs."""

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field
from sqlalchemy import select

from tierfit_backend.web.dependencies import CurrentContext
from tierfit_worker.jobs.lifecycle import VERSION

router = APIRouter(tags=["service"])


class Health(BaseModel):
    status: str = "ok"
    version: str = VERSION
    runner: str = Field(description="`local` or `celery`.")
    compiling: bool = Field(description="The core is being compiled; fits work, but start slowly.")


@router.get("/health")
def read_health(context: CurrentContext) -> Health:
    """200 when the service can take jobs, and 503 with the reason when it cannot."""
    with context.database.reading() as session:
        session.execute(select(1))
    if fault := context.runner.fault():
        raise HTTPException(503, fault)
    return Health(runner=context.runner.name, compiling=context.runner.is_compiling())
