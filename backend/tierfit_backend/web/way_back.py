"""Brings somebody who has to sign in back to the page that they wanted, with its query."""

import re
from urllib.parse import urlencode

from fastapi import Request
from starlette.routing import Match

# No second slash or backslash can follow the first, which would name another site.
_OWN_ADDRESS = re.compile(r"(/[\w.-]+)*/?(\?[!-~]*)?", re.ASCII)
_SITE = re.compile(r"https?://[^/]+")


def login_address(request: Request) -> str:
    """Return the sign-in page that leads back to a request's page.

    A form is not sent again. If its address has a query, it was sent to its own page. Otherwise
    the browser names that page in Referer, which it cuts off at about 4,000 characters.
    """
    query = request.scope["query_string"].decode("latin-1")
    if request.method == "GET" or query:
        back = request.scope["path"] + (f"?{query}" if query else "")
    else:
        back = _SITE.sub("", request.headers.get("referer", ""), count=1)
    return "/login" if back in ("", "/") else f"/login?{urlencode({'next': back})}"


def page_or_start(request: Request, address: str) -> str:
    """Return the address if it is that of one of tierfit's pages, and otherwise the start page."""
    if not _OWN_ADDRESS.fullmatch(address):
        return "/"
    # A refused form is shown at an address that may take only a POST.
    visit = {"type": "http", "method": "GET", "path": address.partition("?")[0], "headers": []}
    is_page = any(route.matches(visit)[0] is Match.FULL for route in request.app.routes)
    return address if is_page else "/"
