from functools import partial
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response

from tierfit.errors import InputError
from tierfit_backend.accounts import service
from tierfit_backend.accounts.passwords import MIN_LENGTH
from tierfit_backend.context import Context
from tierfit_backend.errors import TooOftenError
from tierfit_backend.web.cookies import set_cookie
from tierfit_backend.web.dependencies import BrowserContext, Text
from tierfit_backend.web.gate import SESSION_COOKIE, client_address
from tierfit_backend.web.notices import Notice, page_with_notice, see_with_notice
from tierfit_backend.web.templates import render, see
from tierfit_backend.web.way_back import page_or_start
from tierfit_worker.store.tables import FIRST_USER

router = APIRouter()


@router.get("/login")
def show_login(request: Request, back: Annotated[str, Query(alias="next")] = "/") -> Response:
    return render(request, "accounts/login.html", name="", back=back, error=None)


@router.post("/login")
def sign_in(request: Request, name: Text = "", password: Text = "", back: Text = "/") -> Response:
    try:
        secret = service.sign_in(
            request.app.state.database,
            _password_check(request),
            name=name,
            password=password,
            device=_device(request),
        )
    except (InputError, TooOftenError) as error:
        status = 422 if isinstance(error, InputError) else error.status
        return render(
            request, "accounts/login.html", status=status, name=name, back=back, error=str(error)
        )
    return _signed_in(request, secret, page_or_start(request, back))


@router.post("/logout")
def sign_out(context: BrowserContext) -> Response:
    service.revoke(context, credential_id=str(context.caller.credential_id))
    response = see("/login")
    response.delete_cookie(SESSION_COOKIE)
    return response


@router.get("/welcome")
def show_welcome(request: Request, key: str = "") -> Response:
    return _welcome_page(request, key)


@router.post("/welcome")
def accept_link(
    request: Request, key: Text = "", name: Text = "", password: Text = "", again: Text = ""
) -> Response:
    try:
        _check_same(password, again)
        secret = service.accept_link(
            request.app.state.database,
            key=key,
            name=name,
            password=password,
            device=_device(request),
        )
    except InputError as error:
        return _welcome_page(request, key, name, str(error))
    return _signed_in(request, secret, "/")


@router.get("/account")
def show_account(request: Request, context: BrowserContext) -> Response:
    return page_with_notice(request, partial(_account_page, request, context))


@router.post("/account/password")
def change_password(
    request: Request, context: BrowserContext, old: Text = "", password: Text = "", again: Text = ""
) -> Response:
    try:
        _check_same(password, again)
        service.change_password(context, _password_check(request), old=old, new=password)
    except InputError as error:
        return _account_page(request, context, {"error": str(error)})
    done = "The password is changed, and your other sessions have ended."
    return see_with_notice(request, "/account", done=done)


@router.post("/account/tokens")
def create_token(
    request: Request,
    context: BrowserContext,
    label: Text = "",
    days: Annotated[int, Form(ge=1, le=service.MAX_TOKEN_DAYS)] = 90,
) -> Response:
    try:
        token = service.create_token(
            context.database, user_id=context.caller.user_id, label=label, days=days
        )
    except InputError as error:
        return _account_page(request, context, {"error": str(error)})
    return see_with_notice(request, "/account", token=token)


@router.post("/account/credentials/{credential_id}/delete")
def revoke_credential(credential_id: str, context: BrowserContext) -> Response:
    service.revoke(context, credential_id=credential_id)
    return see("/account")


def _account_page(request: Request, context: Context, notice: Notice) -> Response:
    return render(
        request,
        "accounts/account.html",
        status=422 if "error" in notice else 200,
        account=service.get_account(context),
        min_length=MIN_LENGTH,
        notice=notice,
    )


def _welcome_page(request: Request, key: str, name: str = "", error: str | None = None) -> Response:
    user = service.invited_user(request.app.state.database, key=key)
    return render(
        request,
        "accounts/welcome.html",
        status=422 if error else 200,
        key=key,
        name=name or user.name,
        is_first=user.id == FIRST_USER,
        min_length=MIN_LENGTH,
        error=error,
    )


def _check_same(password: str, again: str) -> None:
    if password != again:
        raise InputError("The two new passwords differ.")


def _password_check(request: Request) -> service.PasswordCheck:
    return partial(request.app.state.guesses.check, client_address(request))


def _device(request: Request) -> str:
    return f"{client_address(request)} · {request.headers.get('user-agent', '')}"


def _signed_in(request: Request, secret: str, path: str) -> Response:
    response = see(path)
    set_cookie(request, response, SESSION_COOKIE, secret, seconds=service.SESSION_DAYS * 86400)
    return response
