"""Keeps uploads from exhausting the memory of the one process that serves everybody."""

import io
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, nullcontext
from threading import Semaphore
from typing import Any, BinaryIO

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser

from tierfit.tables import limits
from tierfit.tables.gzipped import is_larger
from tierfit_worker.store.disk import is_out_of_room
from tierfit_worker.store.faults import DiskFullError

_SMALL_BYTES = 8 << 20
_large_files = Semaphore(2)
_arriving_in_memory = Semaphore(1)


class UploadRoute(APIRoute):
    """One file at a time arrives in memory, which takes half as long as by way of the disk."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_in_memory(request: Request) -> Response:
            has_file = request.headers.get("content-type", "").startswith("multipart/form-data;")
            if not (has_file and _arriving_in_memory.acquire(blocking=False)):
                with _naming_a_full_folder():
                    return await handle(request)
            try:
                return await handle(_InMemory(request.scope, request.receive))
            finally:
                _arriving_in_memory.release()

        return handle_in_memory


@contextmanager
def _naming_a_full_folder() -> Iterator[None]:
    """FastAPI takes any error on the way to its temporary file for a malformed body."""
    try:
        yield
    except HTTPException as error:
        if is_out_of_room(error.__cause__):
            raise DiskFullError(
                "The server's temporary folder has no room for this upload. Try again when no "
                "other file is being uploaded, or free some space there."
            ) from None
        raise


class _InMemory(Request):
    async def form(self) -> FormData:  # type: ignore[override]  # FastAPI only awaits it
        parser = MultiPartParser(self.headers, self.stream())
        parser.spool_max_size = limits.MAX_BYTES
        try:
            return await parser.parse()
        except MultiPartException as error:
            raise HTTPException(400, error.message) from None


@contextmanager
def admitted(file: BinaryIO) -> Iterator[bytes]:
    """The file's content. Two large ones are read at a time, and the others wait where they are."""
    is_large = file.seek(0, io.SEEK_END) > _SMALL_BYTES
    file.seek(0)
    content = None if is_large else _content_of(file)
    with _large_files if content is None or is_larger(content, _SMALL_BYTES) else nullcontext():
        yield _content_of(file) if content is None else content


def _content_of(file: BinaryIO) -> bytes:
    held = getattr(file, "_file", file)  # where a `SpooledTemporaryFile` keeps it
    return held.getvalue() if isinstance(held, io.BytesIO) else file.read()  # `read` would copy
