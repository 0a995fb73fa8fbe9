"""Cookies that no script can read, and that another site's forms do not carry."""

from fastapi import Request, Response


def set_cookie(
    request: Request, response: Response, name: str, value: str, *, seconds: int, path: str = "/"
) -> None:
    # Behind a proxy, only the browser's Origin says that it is using TLS.
    origin = request.headers.get("origin") or request.app.state.settings.public_url or ""
    response.set_cookie(
        name,
        value,
        max_age=seconds,
        path=path,
        httponly=True,
        samesite="lax",
        secure=origin.startswith("https:"),
    )
