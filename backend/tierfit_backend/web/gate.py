"""Settles who is calling, before a request's body is read. Every path is closed unless listed.

Forms need no CSRF token. A browser names the page that a request comes from in Origin and
Sec-Fetch-Site, which no page can forge, and a session can change nothing without one of them.
"""

import re

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from tierfit_backend.access import LOCAL_CALLER, Caller
from tierfit_backend.accounts.credentials import Identifier
from tierfit_backend.errors import ForbiddenError, NotSignedInError, RefusalError
from tierfit_backend.throttle import Throttle
from tierfit_backend.web.problems import API, answer
from tierfit_worker.settings import Settings
from tierfit_worker.store.database import Database
from tierfit_worker.store.faults import StoreError

SESSION_COOKIE = "tierfit_session"
SAFE_METHODS = ("GET", "HEAD")
ANONYMOUS_PER_MINUTE = 600

OPEN_PATHS = ("/login", "/welcome", "/docs", "/openapi.json", f"{API}/health")
# It must answer without the database, and each waiting page asks for it.
_HEALTH = f"{API}/health"
_FILES = ("/static/", "/static-offline-docs/")
_LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d{1,5})?", re.IGNORECASE)


def client_address(request: Request) -> str:
    return request.client.host if request.client else ""


def is_from_another_site(request: Request) -> bool:
    return request.headers.get("sec-fetch-site") in ("cross-site", "same-site")


class Gate:
    """Sets `request.state.caller`, which is None only on the open paths."""

    def __init__(self, app: ASGIApp, settings: Settings, database: Database) -> None:
        self._app, self._settings, self._identifier = app, settings, Identifier(database)
        rate = settings.requests_per_minute
        self._users = Throttle(rate, 60, f"An account can make {rate:,} requests a minute.")
        self._strangers = Throttle(
            ANONYMOUS_PER_MINUTE, 60, "Too many requests without signing in."
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        respond = self._app
        if scope["type"] == "http":
            request = Request(scope)
            try:
                self._check_site(request)
                request.state.caller = await self._admit(request)
            except (RefusalError, StoreError) as error:
                respond = await answer(request, error)
        await respond(scope, receive, send)

    def _check_site(self, request: Request) -> None:
        headers = request.headers
        host = headers.get("host", "")
        # Stops a site that points its own name at this machine (DNS rebinding).
        if not self._settings.login and not _LOOPBACK_HOST.fullmatch(host):
            raise ForbiddenError(
                "tierfit has no login, so it answers only as localhost or 127.0.0.1."
            )
        own = (f"http://{host}", f"https://{host}", self._settings.public_url)
        foreign_origin = headers.get("origin", own[0]) not in own
        is_link = request.method == "GET" and headers.get("sec-fetch-mode") == "navigate"
        if foreign_origin or (is_from_another_site(request) and not is_link):
            raise ForbiddenError("Requests from other sites' pages are refused.")

    async def _admit(self, request: Request) -> Caller | None:
        if not self._settings.login:
            return LOCAL_CALLER
        path = request.scope["path"]
        if path.startswith(_FILES) or path == _HEALTH:
            return None
        caller = await self._identify(request)
        if caller:
            self._users.count(caller.user_id)
        else:
            self._strangers.count(client_address(request))
        if caller is None and path not in OPEN_PATHS:
            raise NotSignedInError(
                "Sign in, or send a valid API token as 'Authorization: Bearer TOKEN'. "
                "Tokens are made on your account's page."
            )
        return caller

    async def _identify(self, request: Request) -> Caller | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return await self._identifier.identify("token", token.strip())
        if not (secret := request.cookies.get(SESSION_COOKIE)):
            return None
        says_whence = "origin" in request.headers or "sec-fetch-site" in request.headers
        if request.method not in SAFE_METHODS and not says_whence:
            raise ForbiddenError("A session works only from tierfit's pages. Use an API token.")
        return await self._identifier.identify("session", secret)
