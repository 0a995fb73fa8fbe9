"""What routes ask for in their signatures."""

import re
from dataclasses import replace
from typing import Annotated

from fastapi import Depends, Form, Query, Request

from tierfit.errors import InputError
from tierfit_backend.access import Window
from tierfit_backend.context import Context
from tierfit_backend.errors import ForbiddenError
from tierfit_backend.web.gate import SAFE_METHODS

_KEY = re.compile(r"[ -~]{1,200}")


async def reading_context(request: Request) -> Context:
    state, caller = request.app.state, replace(request.state.caller, writes=False)
    return Context(
        state.settings, state.database, state.runner, state.examiner, state.waiters, caller
    )


async def _context(request: Request) -> Context:
    context = await reading_context(request)
    if request.method in SAFE_METHODS:
        return context
    retry = None
    if key := request.headers.get("idempotency-key"):
        if not _KEY.fullmatch(key):
            raise InputError("An Idempotency-Key has up to 200 ASCII characters, such as a UUID.")
        is_form = "form" in request.headers.get("content-type", "").lower()
        retry = key, (request.scope["path"], b"" if is_form else await request.body())
    return replace(context, caller=request.state.caller, retry=retry)


async def editing_context(request: Request) -> Context:
    return replace(await reading_context(request), caller=request.state.caller)


async def _browser_context(context: Annotated[Context, Depends(_context)]) -> Context:
    if context.caller.by_token:
        raise ForbiddenError("An API token cannot manage accounts. Sign in with a browser.")
    return context


# Finds what the caller may read in a GET, and only what they may change in any other request.
CurrentContext = Annotated[Context, Depends(_context)]
# For a POST that stores nothing, such as a preview, and so is open to viewers.
ReadingContext = Annotated[Context, Depends(reading_context)]
# For a GET that is not for viewers, such as that of a whole table.
EditingContext = Annotated[Context, Depends(editing_context)]
# A leaked token must not be able to make more of itself.
BrowserContext = Annotated[Context, Depends(_browser_context)]
Text = Annotated[str, Form()]
Paging = Annotated[Window, Query()]
Wait = Annotated[
    float,
    Query(ge=0, le=3600, description="Seconds to wait. The answer comes as soon as the job ends."),
]
