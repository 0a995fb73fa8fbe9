"""Answers that may hold millions of numbers."""

from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel


async def large_answer(document: BaseModel, *, queued_at: str | None = None) -> Response:
    """Written off the event loop. `queued_at` is the address of a job that was just created."""
    content = await run_in_threadpool(document.model_dump_json)
    status, headers = (202, {"Location": queued_at}) if queued_at else (200, None)
    return Response(content, status, headers, "application/json")
