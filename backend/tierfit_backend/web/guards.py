"""Checks on every request, made before its body is read."""

import re

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tierfit_backend.web.problems import API, problem

_LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_UPLOAD_PATHS = ("/datasets", f"{API}/datasets")
_MEGABYTE = 1 << 20

_POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
# Swagger UI starts from an inline script, and draws with inline styles and images.
_DOCS_POLICY = "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"


class LocalOnly:
    """Keeps other sites' pages, open in the user's browser, away from the service.

    There is no login. The Host check stops a site that points its own name at this machine
    (DNS rebinding); the Origin check stops one that sends a form or a script's request here.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                policy = _DOCS_POLICY if scope["path"] == "/docs" else _POLICY
                headers["Content-Security-Policy"] = policy
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Cross-Origin-Resource-Policy"] = "same-origin"
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        request = Request(scope)
        refusal = _refusal(request)
        answer = problem(request, 403, refusal) if refusal else self._app
        return await answer(scope, receive, send_with_headers)


def _refusal(request: Request) -> str | None:
    host = request.headers.get("host", "")
    if not _LOOPBACK_HOST.fullmatch(host):
        return "tierfit has no login, so it answers only as localhost or 127.0.0.1."
    foreign_origin = request.headers.get("origin", f"http://{host}") != f"http://{host}"
    foreign_site = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    is_link = request.method == "GET" and request.headers.get("sec-fetch-mode") == "navigate"
    if foreign_origin or (foreign_site and not is_link):
        return "Requests from other sites' pages are refused."
    return None


class BodyLimit:
    """Refuses a large body by its declared length, or else as soon as it passes the limit."""

    def __init__(self, app: ASGIApp, max_upload_mb: int) -> None:
        self._app = app
        self._max_upload_mb = max_upload_mb

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if scope["path"] in _UPLOAD_PATHS:
            limit, detail = self._max_upload_mb * _MEGABYTE, too_large(self._max_upload_mb)
        else:
            limit, detail = _MEGABYTE, "The request is larger than the limit of 1 MB."
        request = Request(scope)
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


def too_large(max_upload_mb: int) -> str:
    return (
        f"The upload is larger than the limit of {max_upload_mb:,} MB. "
        "Leave out the columns that you do not need, or raise TIERFIT_MAX_UPLOAD_MB."
    )
