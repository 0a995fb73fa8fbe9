"""Refuses a request body that is too large, before it is read."""

from fastapi import HTTPException, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tierfit.tables.limits import MAX_JSON_BYTES, json_too_large
from tierfit_backend.web.problems import API, problem
from tierfit_worker.settings import MEGABYTE

_UPLOAD_PATHS = ("/datasets", f"{API}/datasets")


class BodyLimit:
    """Refuses a large body by its declared length, or else as soon as it passes the limit."""

    def __init__(self, app: ASGIApp, max_upload_mb: int) -> None:
        self._app = app
        self._max_upload_mb = max_upload_mb

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        if scope["path"] in _UPLOAD_PATHS and sends_json(request):
            megabytes = min(self._max_upload_mb, MAX_JSON_BYTES // MEGABYTE)
            limit, detail = megabytes * MEGABYTE, json_too_large(megabytes)
        elif scope["path"] in _UPLOAD_PATHS:
            limit, detail = self._max_upload_mb * MEGABYTE, too_large(self._max_upload_mb)
        else:
            limit, detail = MEGABYTE, "The request is larger than the limit of 1 MB."
        if int(request.headers.get("content-length", 0)) > limit:
            return await problem(request, 413, detail)(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, detail)
            return message

        return await self._app(scope, receive_within_limit, send)


def sends_json(request: Request) -> bool:
    return request.headers.get("content-type", "").lower().startswith("application/json")


def too_large(max_upload_mb: int) -> str:
    return (
        f"The upload is larger than the limit of {max_upload_mb:,} MB. "
        "Leave out the columns that you do not need, or raise TIERFIT_MAX_UPLOAD_MB."
    )
