"""What people do with their own accounts."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from tierfit.errors import InputError
from tierfit_backend.accounts.credentials import issue, look_up
from tierfit_backend.accounts.passwords import hash_password
from tierfit_backend.accounts.users import free_name, plain_name, user_named
from tierfit_backend.context import Context
from tierfit_backend.errors import NotFoundError
from tierfit_backend.names import checked_name
from tierfit_backend.quotas import quota_mb, used_bytes
from tierfit_worker.store.database import Database
from tierfit_worker.store.tables import FIRST_USER, Credential, User, now

SESSION_DAYS = 14
MAX_TOKENS = 100
MAX_TOKEN_DAYS = 366

# Takes an account's name, a password and the stored hash. It refuses after too many wrong ones.
PasswordCheck = Callable[[str, str, str | None], bool]


@dataclass(frozen=True)
class Account:
    used_bytes: int
    quota_mb: int
    credentials: list[Credential]


def sign_in(
    database: Database, is_right: PasswordCheck, *, name: str, password: str, device: str
) -> str:
    """Returns the secret of a new session."""
    with database.reading() as session:
        user = user_named(session, name)
    if is_right(plain_name(name), password, user.password_hash if user else None) and user:
        with database.writing() as session:
            # A reset may have come while the hash was computed.
            current = session.get_one(User, user.id, with_for_update=True)
            if current.is_active and current.password_hash == user.password_hash:
                return _start_session(session, user, device)
    raise InputError("The user name or the password is wrong.")


def invited_user(database: Database, *, key: str) -> User:
    with database.reading() as session:
        return _link(session, key)[1]


def accept_link(database: Database, *, key: str, name: str, password: str, device: str) -> str:
    """Set the password and use up the link. Returns the secret of a new session."""
    invited_user(database, key=key)
    password_hash = hash_password(password)
    with database.writing() as session:
        database.lock(session, "links")
        link, user = _link(session, key)
        if user.id == FIRST_USER and plain_name(name) not in ("", user.name):
            user.name = free_name(session, name)
        user.password_hash = password_hash
        session.delete(link)
        return _start_session(session, user, device)


def change_password(context: Context, is_right: PasswordCheck, *, old: str, new: str) -> None:
    """Every other session ends."""
    caller = context.caller
    with context.database.reading() as session:
        known = session.get_one(User, caller.user_id).password_hash
    if not is_right(caller.name, old, known):
        raise InputError("The current password is wrong.")
    password_hash = hash_password(new)
    with context.database.writing() as session:
        user = session.get_one(User, caller.user_id, with_for_update=True)
        if user.password_hash != known:
            raise InputError("The password has just been changed or reset.")
        user.password_hash = password_hash
        sessions = delete(Credential).filter_by(user_id=user.id, kind="session")
        session.execute(sessions.where(Credential.id != caller.credential_id))


def create_token(database: Database, *, user_id: str, label: str, days: int) -> str:
    with database.writing() as session:
        _, secret = issue(session, user_id, "token", days=days, label=checked_name(label, "token"))
        tokens = select(func.count(Credential.id)).filter_by(user_id=user_id, kind="token")
        if session.scalars(tokens).one() > MAX_TOKENS:
            raise InputError(f"An account can have {MAX_TOKENS} tokens. Revoke one first.")
        return secret


def revoke(context: Context, *, credential_id: str) -> None:
    with context.database.writing() as session:
        found = session.get(Credential, credential_id) if credential_id.isalnum() else None
        if found is None or found.user_id != context.caller.user_id:
            raise NotFoundError("You have no such session or token.")
        session.delete(found)


def get_account(context: Context) -> Account:
    with context.database.reading() as session:
        user = session.get_one(User, context.caller.user_id)
        live = select(Credential).where(
            Credential.user_id == user.id, Credential.expires_at > now()
        )
        return Account(
            used_bytes(context, session, user.id),
            quota_mb(context, user),
            list(session.scalars(live.order_by(Credential.created_at.desc()))),
        )


def _link(session: Session, key: str) -> tuple[Credential, User]:
    if found := look_up(session, "link", key):
        return found
    raise NotFoundError(
        "This link has been used or has expired. Ask an administrator for a new one."
    )


def _start_session(session: Session, user: User, device: str) -> str:
    label = "".join(filter(str.isprintable, device))[:200]
    return issue(session, user.id, "session", days=SESSION_DAYS, label=label)[1]
