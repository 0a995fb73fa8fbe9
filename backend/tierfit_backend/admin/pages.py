from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from tierfit.errors import InputError
from tierfit_backend.accounts.users import LINK_DAYS, plain_name
from tierfit_backend.admin import service
from tierfit_backend.context import Context
from tierfit_backend.web.dependencies import BrowserContext, Text
from tierfit_backend.web.templates import render, see

router = APIRouter(prefix="/admin")

Tick = Annotated[bool, Form()]


@router.get("")
def show_admin(request: Request, context: BrowserContext) -> Response:
    return _admin_page(request, context)


@router.post("/users")
def invite(
    request: Request, context: BrowserContext, name: Text = "", is_admin: Tick = False
) -> Response:
    try:
        path = service.invite(context, name=name, is_admin=is_admin)
    except InputError as error:
        return _admin_page(request, context, error=str(error))
    return _admin_page(request, context, link=(plain_name(name), path))


@router.post("/users/{user_id}/reset")
def reset_password(request: Request, user_id: str, context: BrowserContext) -> Response:
    return _admin_page(request, context, link=service.reset_password(context, user_id=user_id))


@router.post("/users/{user_id}")
def update_user(
    request: Request,
    user_id: str,
    context: BrowserContext,
    is_admin: Tick = False,
    is_active: Tick = False,
    quota_mb: Annotated[int | None, Form(ge=0, le=10**9)] = None,
) -> Response:
    try:
        service.update_user(
            context, user_id=user_id, is_admin=is_admin, is_active=is_active, quota=quota_mb
        )
    except InputError as error:
        return _admin_page(request, context, error=str(error))
    return see("/admin")


@router.post("/jobs/{job_id}/cancel")
def cancel_job(job_id: str, context: BrowserContext) -> Response:
    service.cancel_any_job(context, job_id=job_id)
    return see("/admin")


def _admin_page(
    request: Request,
    context: Context,
    link: tuple[str, str] | None = None,
    error: str | None = None,
) -> Response:
    return render(
        request,
        "accounts/admin.html",
        status=422 if error else 200,
        overview=service.overview(context),
        default_quota_mb=context.settings.storage_mb,
        site=context.settings.public_url or request.headers.get("origin", ""),
        link=link,
        link_days=LINK_DAYS,
        error=error,
    )
