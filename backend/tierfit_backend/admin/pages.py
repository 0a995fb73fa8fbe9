"""The Admin page. Each form sets one thing, so that a stale tab cannot undo another."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from tierfit.errors import InputError
from tierfit_backend.accounts.users import LINK_DAYS, plain_name
from tierfit_backend.admin import service
from tierfit_backend.context import Context
from tierfit_backend.web.dependencies import BrowserContext, Text
from tierfit_backend.web.notices import Notice, page_with_notice, see_with_notice
from tierfit_backend.web.templates import render, see

router = APIRouter(prefix="/admin")

Tick = Annotated[bool, Form()]


@router.get("")
def show_admin(request: Request, context: BrowserContext) -> Response:
    return page_with_notice(request, partial(_admin_page, request, context))


@router.post("/users")
def invite(
    request: Request, context: BrowserContext, name: Text = "", is_admin: Tick = False
) -> Response:
    def act() -> Notice:
        path = service.invite(context, name=name, is_admin=is_admin)
        return _link(request, context, plain_name(name), path)

    return _answer(request, context, act)


@router.post("/users/{user_id}/reset")
def reset_password(request: Request, user_id: str, context: BrowserContext) -> Response:
    def act() -> Notice:
        return _link(request, context, *service.reset_password(context, user_id=user_id))

    return _answer(request, context, act)


@router.post("/users/{user_id}/storage")
def set_storage(
    request: Request,
    user_id: str,
    context: BrowserContext,
    quota_mb: Annotated[int | None, Form(ge=0, le=10**9)] = None,
) -> Response:
    def act() -> Notice:
        name = service.set_quota(context, user_id=user_id, quota=quota_mb)
        allowed = context.settings.storage_mb if quota_mb is None else quota_mb
        return {"done": f"The projects of {name} can take {allowed:,} MB."}

    return _answer(request, context, act)


@router.post("/users/{user_id}/active")
def set_active(
    request: Request, user_id: str, context: BrowserContext, is_active: Tick
) -> Response:
    def act() -> Notice:
        name = service.set_active(context, user_id=user_id, is_active=is_active)
        return {"done": f"The account {name} is {'active again' if is_active else 'deactivated'}."}

    return _answer(request, context, act)


@router.post("/users/{user_id}/administrator")
def set_admin(request: Request, user_id: str, context: BrowserContext, is_admin: Tick) -> Response:
    def act() -> Notice:
        name = service.set_admin(context, user_id=user_id, is_admin=is_admin)
        return {"done": f"{name} is {'now' if is_admin else 'no longer'} an administrator."}

    return _answer(request, context, act)


@router.post("/users/{user_id}/projects")
def hand_over_projects(
    request: Request, user_id: str, context: BrowserContext, name: Text = ""
) -> Response:
    def act() -> Notice:
        count = service.hand_over_projects(context, user_id=user_id, to=name)
        projects = "project" if count == 1 else "projects"
        return {"done": f"{plain_name(name)} has taken over {count:,} {projects}."}

    return _answer(request, context, act)


@router.post("/jobs/{job_id}/cancel")
def cancel_job(job_id: str, context: BrowserContext) -> Response:
    service.cancel_any_job(context, job_id=job_id)
    return see("/admin")


def _answer(request: Request, context: Context, act: Callable[[], Notice]) -> Response:
    try:
        return see_with_notice(request, "/admin", **act())
    except InputError as error:
        return _admin_page(request, context, {"error": str(error)})


def _link(request: Request, context: Context, name: str, path: str) -> Notice:
    site = context.settings.public_url or request.headers.get("origin", "")
    return {"name": name, "link": site + path}


def _admin_page(request: Request, context: Context, notice: Notice) -> Response:
    return render(
        request,
        "accounts/admin.html",
        status=422 if "error" in notice else 200,
        overview=service.overview(context),
        default_quota_mb=context.settings.storage_mb,
        link_days=LINK_DAYS,
        notice=notice,
    )
