"""Puts real ids in place of reserved ones, so that no route or service has to know of them."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import urlencode

from fastapi import Request
from pydantic_core import from_json
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Receive, Scope, Send

from tierfit.errors import InputError
from tierfit_backend.errors import ForbiddenError, RefusalError
from tierfit_backend.examples.catalogue import EXAMPLE, RECIPES, Reserved
from tierfit_backend.examples.service import resolve
from tierfit_backend.web.dependencies import editing_context
from tierfit_backend.web.gate import OPEN_PATHS, is_from_another_site
from tierfit_backend.web.problems import API, answer
from tierfit_backend.web.read_bodies import receiving
from tierfit_worker.settings import MEGABYTE
from tierfit_worker.store.faults import StoreError

# The keys of a query, a body or a report's item that hold ids. Others may hold a user's data.
_COLLECTIONS_BY_KEY = {
    "project_id": "projects",
    "dataset_id": "datasets",
    "fit_id": "fits",
    "fit_ids": "fits",
    "job_id": "fits",
}


class _Place(NamedTuple):
    """`holder[key]` is a reserved id."""

    holder: Any
    key: int | str
    reserved: Reserved


class ReservedIds:
    """Reads a call's path, its query, and a JSON body of up to 1 MB."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if scope["type"] != "http" or not path.startswith(f"{API}/") or path in OPEN_PATHS:
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            await _resolve_address(request)
            if _has_small_json(request):
                receive = receiving(await _resolved_body(request), receive)
        except (InputError, RefusalError, StoreError) as error:
            return await (await answer(request, error))(scope, receive, send)
        return await self._app(scope, receive, send)


async def _resolve_address(request: Request) -> None:
    scope = request.scope
    segments = scope["path"].removeprefix(f"{API}/").split("/")
    collection = "fits" if segments[0] == "jobs" else segments[0]
    if len(segments) > 1 and await _fill(request, list(_place(segments, 1, collection))):
        scope["path"] = f"{API}/{'/'.join(segments)}"
    query = [list(pair) for pair in request.query_params.multi_items()]
    places = [
        place for pair in query for place in _place(pair, 1, _COLLECTIONS_BY_KEY.get(pair[0], ""))
    ]
    if await _fill(request, places):
        scope["query_string"] = urlencode([(key, value) for key, value in query]).encode()


def _has_small_json(request: Request) -> bool:
    length = int(request.headers.get("content-length", 0))
    is_json = "json" in request.headers.get("content-type", "").lower()
    return is_json and 0 < length <= MEGABYTE


async def _resolved_body(request: Request) -> bytes:
    content = await request.body()
    if f'"{EXAMPLE}'.encode() not in content:
        return content
    try:
        body = from_json(content)  # it limits the depth, so that the body can be written again
    except ValueError:
        return content  # for the route to refuse
    items = body.get("items") if isinstance(body, dict) else None
    objects = [body, *items] if isinstance(items, list) else [body, items]
    places = [place for keys in objects if isinstance(keys, dict) for place in _places_in(keys)]
    if not await _fill(request, places):
        return content
    content = json.dumps(body).encode()
    MutableHeaders(scope=request.scope)["content-length"] = str(len(content))
    return content


def _places_in(keys: dict[str, Any]) -> Iterator[_Place]:
    for key, collection in _COLLECTIONS_BY_KEY.items():
        if isinstance(ids := keys.get(key), list):
            for position in range(len(ids)):
                yield from _place(ids, position, collection)
        elif key in keys:
            yield from _place(keys, key, collection)


def _place(holder: Any, key: int | str, collection: str) -> Iterator[_Place]:
    """Yield the place if it holds a reserved id of this collection."""
    name = holder[key]
    if isinstance(name, str) and (reserved := Reserved(collection, name)) in RECIPES:
        yield _Place(holder, key, reserved)


async def _fill(request: Request, places: list[_Place]) -> bool:
    """Write the real id to each place, and say whether there was any."""
    if not places:
        return False
    # A link on another site's page may lead to a GET, which must then create nothing.
    if is_from_another_site(request):
        raise ForbiddenError("A link from another site cannot open an example. Use /docs.")
    context = await editing_context(request)
    named = dict.fromkeys(place.reserved for place in places)
    real_ids = {reserved: await resolve(context, reserved) for reserved in named}
    for place in places:
        place.holder[place.key] = real_ids[place.reserved]
    return True
