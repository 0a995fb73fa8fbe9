"""Gives each request an id, a line in the log and a place in the metrics.

A line holds the route's pattern and ids that tierfit made, and nothing that a user wrote.
"""

import logging
import re
import secrets
import time
from http import HTTPMethod

from fastapi import Request
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tierfit_backend.metrics import Metrics
from tierfit_backend.web.problems import API, problem

logger = logging.getLogger(__name__)

_ID = re.compile(r"[0-9a-f]{20}")


class RequestLog:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, started, status = Request(scope), time.perf_counter(), 0
        request_id = request.state.request_id = secrets.token_hex(8)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message)["X-Request-ID"] = request_id
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except ClientDisconnect:
            status = 499
        except Exception:
            logger.exception("request=%s failed", request_id)
            if not status:
                detail = f"tierfit met a fault of its own. Its log has it as request {request_id}."
                await problem(request, 500, detail)(scope, receive, send_with_id)
        return self._record(request, status, time.perf_counter() - started)

    def _record(self, request: Request, status: int, seconds: float) -> None:
        method = request.method if request.method in HTTPMethod.__members__ else "other"
        route = getattr(request.scope.get("route"), "path", "other")
        if route != "other" and request.scope["path"].startswith(API):
            route = API + route.removeprefix(API)
        self._metrics.requests.labels(method, route, status).inc()
        self._metrics.seconds.labels(method, route).observe(seconds)
        if logger.isEnabledFor(logging.INFO):
            caller = getattr(request.state, "caller", None)
            ids = [each for each in request.path_params.values() if _ID.fullmatch(str(each))]
            logger.info(
                "request=%s user=%s method=%s route=%s ids=%s status=%d ms=%.0f",
                request.state.request_id,
                caller.user_id if caller else "-",
                method,
                route,
                ",".join(ids) or "-",
                status,
                seconds * 1000,
            )
