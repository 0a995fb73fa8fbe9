"""What routes ask for in their signatures."""

from typing import Annotated

from fastapi import Depends, Query, Request

from tierfit_backend.access import Caller, Window
from tierfit_backend.context import Context
from tierfit_worker.store.tables import DEFAULT_PROJECT


async def _context(request: Request) -> Context:
    state = request.app.state
    caller = Caller(DEFAULT_PROJECT)
    return Context(state.settings, state.database, state.runner, state.waiters, caller)


CurrentContext = Annotated[Context, Depends(_context)]
Paging = Annotated[Window, Query()]
Wait = Annotated[
    float,
    Query(ge=0, le=3600, description="Seconds to wait. The answer comes as soon as the job ends."),
]
