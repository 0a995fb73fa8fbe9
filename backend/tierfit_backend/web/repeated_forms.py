"""Makes a form that is sent twice, as by a double click, act once.

Each form holds a random key. The key and the form's content become the request's Idempotency-Key,
so that nothing is created twice, even across a restart. That alone would not serve a form that
deletes, signs in or makes a secret, since a browser drops the first answer with its cookies. So for
a minute, a repetition waits for the first sending and gets the same redirect.
"""

import asyncio
import hashlib
from dataclasses import dataclass, field

from cachetools import TTLCache
from fastapi import HTTPException, Request, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tierfit_backend.web.gate import OPEN_PATHS
from tierfit_backend.web.problems import answer
from tierfit_backend.web.read_bodies import receiving
from tierfit_backend.web.templates import KEY_FIELD

_KEPT_SECONDS = 60


@dataclass
class _Sending:
    """`redirect` holds the headers of the answer, once the form has been accepted."""

    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    redirect: list[tuple[bytes, bytes]] | None = None


class RepeatedForms:
    """Takes the key out of a form, so that no route has to know of it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._recent: TTLCache[str, _Sending] = TTLCache(10_000, _KEPT_SECONDS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not _is_form(request := Request(scope, receive)):
            return await self._app(scope, receive, send)
        try:
            body = await request.body()
        except HTTPException as too_large:
            return await (await answer(request, too_large))(scope, receive, send)
        fields = body.split(b"&")
        others = [each for each in fields if not each.startswith(f"{KEY_FIELD}=".encode())]
        receive = receiving(b"&".join(others), receive)
        if len(others) == len(fields):
            return await self._app(scope, receive, send)
        key = _key_of(request, body)
        MutableHeaders(scope=scope)["Idempotency-Key"] = key
        sending = self._recent.setdefault(key, _Sending())
        async with sending.turn:
            return await self._answer_once(sending, scope, receive, send)

    async def _answer_once(
        self, sending: _Sending, scope: Scope, receive: Receive, send: Send
    ) -> None:
        async def send_and_keep(message: Message) -> None:
            if message.get("status") == 303:
                sending.redirect = list(message["headers"])
            await send(message)

        if sending.redirect is None:
            await self._app(scope, receive, send_and_keep)
        else:
            again = Response(status_code=303)
            again.raw_headers = list(sending.redirect)
            await again(scope, receive, send)


def _is_form(request: Request) -> bool:
    media_type = request.headers.get("content-type", "").lower()
    is_page = request.method == "POST" and not request.scope["path"].startswith("/api/")
    return is_page and media_type.startswith("application/x-www-form-urlencoded")


def _key_of(request: Request, body: bytes) -> str:
    """A form that is changed and sent again, as after Back, is another request."""
    path = request.scope["path"]
    # Between two clicks on a form that signs in, the browser may have got its session.
    sender = None if path in OPEN_PATHS else request.state.caller.credential_id
    return hashlib.sha256(ascii((sender, path, body)).encode()).hexdigest()
