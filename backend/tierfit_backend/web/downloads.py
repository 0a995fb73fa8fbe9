"""Answers that a browser saves as a file."""

from fastapi import Request, Response


def attachment(content: bytes, media_type: str, filename: str) -> Response:
    """`filename` is tierfit's own, never a user's text."""
    disposition = f'attachment; filename="{filename}"'
    return Response(content, media_type=media_type, headers={"Content-Disposition": disposition})


def server_address(request: Request) -> str:
    """For exported commands that call this server."""
    return str(request.app.state.settings.public_url or request.base_url)
