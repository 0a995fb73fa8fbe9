"""Carries what a form has to say, such as a new token, over its redirect to the next page.

A notice may hold a secret, so it stays in this process's memory. The browser gets only a ticket,
in a cookie that the page deletes, and the ticket works only with the session that sent the form.
"""

import secrets
from collections.abc import Callable
from threading import Lock

from cachetools import TTLCache
from fastapi import Request, Response

from tierfit_backend.web.cookies import set_cookie
from tierfit_backend.web.templates import see

Notice = dict[str, str]

_COOKIE = "tierfit_notice"
_KEPT_SECONDS = 120  # longer than a repeated form gets the same ticket
_notices: TTLCache[tuple[str | None, str], Notice] = TTLCache(10_000, _KEPT_SECONDS)
_lock = Lock()


def see_with_notice(request: Request, path: str, **notice: str) -> Response:
    """Answer a form with a page that shows the notice once."""
    ticket = secrets.token_urlsafe(16)
    with _lock:
        _notices[request.state.caller.credential_id, ticket] = notice
    response = see(path)
    set_cookie(request, response, _COOKIE, ticket, seconds=_KEPT_SECONDS, path=path)
    return response


def page_with_notice(request: Request, draw: Callable[[Notice], Response]) -> Response:
    """Draw a page with the notice that was left for it, which is empty if there is none."""
    if (ticket := request.cookies.get(_COOKIE)) is None:
        return draw({})
    # It is not removed: the second of two clicks may interrupt the page that the first led to.
    with _lock:
        notice = _notices.get((request.state.caller.credential_id, ticket), {})
    page = draw(notice)
    page.delete_cookie(_COOKIE, path=request.scope["path"])
    return page
