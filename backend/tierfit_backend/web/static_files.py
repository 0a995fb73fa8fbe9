"""The pages' scripts, styles and images."""

import mimetypes

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from tierfit_backend.web.templates import FRONTEND

_MEDIA_TYPES = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".png": "image/png",
    ".svg": "image/svg+xml",
}


def serve_static_files(app: FastAPI) -> None:
    # Python takes these from Windows' registry, where other programs leave types that browsers
    # refuse. They are set for the whole process, because Swagger UI's files need them too.
    for extension, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, extension)
    app.mount("/static", StaticFiles(directory=FRONTEND / "static"))
