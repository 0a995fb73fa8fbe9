"""Keeps uploads from exhausting the memory of the one process that serves everybody."""

import io
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, nullcontext
from threading import Semaphore
from typing import Any, BinaryIO

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from tierfit.tables.compressed import is_larger
from tierfit_worker.store.disk import is_out_of_room
from tierfit_worker.store.faults import DiskFullError

_SMALL_BYTES = 8 << 20
_large_files = Semaphore(2)


class UploadRoute(APIRoute):
    """Says when a file finds no room in the temporary folder, where it waits to be read."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_upload(request: Request) -> Response:
            try:
                return await handle(request)
            except HTTPException as error:
                # FastAPI takes any error on the way to its temporary file for a malformed body.
                if is_out_of_room(error.__cause__):
                    raise DiskFullError(
                        "The server's temporary folder has no room for this upload. Try again "
                        "when no other file is being uploaded, or free some space there."
                    ) from None
                raise

        return handle_upload


@contextmanager
def admitted(file: BinaryIO) -> Iterator[bytes]:
    """Yield the file's content. Two large ones are read at a time, and the others wait on disk."""
    with _large_files if _is_large(file) else nullcontext():
        file.seek(0)
        yield file.read()


def _is_large(file: BinaryIO) -> bool:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    # A small compressed file may hold a large table.
    return size > _SMALL_BYTES or is_larger(file.read(), _SMALL_BYTES)
