"""What routes ask for in their signatures."""

from dataclasses import replace
from typing import Annotated

from fastapi import Depends, Query, Request

from tierfit_backend.access import Window
from tierfit_backend.context import Context
from tierfit_backend.web.gate import SAFE_METHODS


async def reading_context(request: Request) -> Context:
    state, caller = request.app.state, replace(request.state.caller, writes=False)
    return Context(state.settings, state.database, state.runner, state.waiters, caller)


async def _context(request: Request) -> Context:
    context = await reading_context(request)
    if request.method in SAFE_METHODS:
        return context
    return replace(context, caller=request.state.caller)


# Finds what the caller may read in a GET, and only what they may change in any other request.
CurrentContext = Annotated[Context, Depends(_context)]
# For a POST that stores nothing, such as a preview, and so is open to viewers.
ReadingContext = Annotated[Context, Depends(reading_context)]
Paging = Annotated[Window, Query()]
Wait = Annotated[
    float,
    Query(ge=0, le=3600, description="Seconds to wait. The answer comes as soon as the job ends."),
]
