"""Making and resetting accounts, for the administrator's page and the command line."""

import re

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from tierfit.errors import InputError
from tierfit_backend.accounts.credentials import issue
from tierfit_worker.store.database import Database
from tierfit_worker.store.tables import FIRST_USER, Credential, Member, Project, User

LINK_DAYS = 7

# ASCII only, so that no name can pass for another when a project is shared.
_NAME = re.compile(r"[a-z0-9][a-z0-9._@+-]{0,99}")


def plain_name(name: str) -> str:
    return name.strip().lower()


def user_named(session: Session, name: str) -> User | None:
    name = plain_name(name)
    return session.scalar(select(User).filter_by(name=name)) if _NAME.fullmatch(name) else None


def active_user(session: Session, name: str) -> User:
    user = user_named(session, name)
    if user is None or not user.is_active:
        raise InputError(f"There is no active account named {name[:100]!r}.")
    return user


def free_name(session: Session, name: str) -> str:
    if not _NAME.fullmatch(plain_name(name)):
        raise InputError(
            "A user name is a short name or an e-mail address: up to 100 letters from a to z, "
            "digits and . _ @ + -"
        )
    if user_named(session, name):
        raise InputError(f"The name {plain_name(name)!r} is taken.")
    return plain_name(name)


def add_user(session: Session, name: str, *, is_admin: bool) -> User:
    user = User(name=free_name(session, name), is_admin=is_admin)
    session.add(user)
    session.flush()
    session.add(Project(id=user.id, name="Personal"))
    session.flush()
    session.add(Member(project_id=user.id, user_id=user.id, role="owner"))
    return user


def reset(session: Session, user: User) -> str:
    """End the password, sessions and tokens. Returns the path of a link that sets a new one."""
    if not user.is_active:
        raise InputError(
            f"The account {user.name} is deactivated. Activate it first, on the Admin page or with "
            "`tierfit invite --activate`."
        )
    user.password_hash = None
    revoke_all(session, user)
    return f"/welcome?key={issue(session, user.id, 'link', days=LINK_DAYS)[1]}"


def revoke_all(session: Session, user: User) -> None:
    session.execute(delete(Credential).where(Credential.user_id == user.id))


def needs_admin(session: Session) -> bool:
    """Nobody has taken the first account yet, and no other administrator can sign in."""
    return not session.scalar(
        select(exists().where(User.is_admin, User.password_hash.is_not(None)))
    )


def setup_link(database: Database) -> str | None:
    """A link to the first administrator's account, for as long as there is none."""
    with database.writing() as session:
        first = session.get_one(User, FIRST_USER)
        if not needs_admin(session) or not (first.is_admin and first.is_active):
            return None
        session.execute(delete(Credential).filter_by(user_id=first.id, kind="link"))
        return f"/welcome?key={issue(session, first.id, 'link', days=LINK_DAYS)[1]}"


def invite_or_reset(database: Database, name: str, *, is_admin: bool, activate: bool) -> str:
    """For whoever can open the database. The first administrator takes the first account."""
    with database.writing() as session:
        user = user_named(session, name)
        first = session.get_one(User, FIRST_USER)
        is_unclaimed = first.name == "admin" and first.is_active and needs_admin(session)
        if user is None and is_admin and is_unclaimed:
            user, first.name = first, free_name(session, name)
        user = user or add_user(session, name, is_admin=is_admin)
        user.is_admin = user.is_admin or is_admin
        user.is_active = user.is_active or activate
        return reset(session, user)
