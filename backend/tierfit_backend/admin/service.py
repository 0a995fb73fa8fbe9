from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tierfit.errors import InputError
from tierfit_backend.accounts import users
from tierfit_backend.admin.succession import hand_over, possible_successors
from tierfit_backend.context import Context
from tierfit_backend.errors import NotFoundError
from tierfit_backend.quotas import quota_mb, used_bytes
from tierfit_worker.jobs import lifecycle
from tierfit_worker.store.tables import UNFINISHED, Job, User

_JOBS_SHOWN = 50


@dataclass(frozen=True)
class Usage:
    """`successors` could take over projects of a deactivated account, each so many."""

    user: User
    used_bytes: int
    quota_mb: int
    queued: int
    running: int
    successors: dict[str, int]


@dataclass(frozen=True)
class Overview:
    """`jobs` are the first of those unfinished, and `workers` those that hold a job."""

    runner: str
    fault: str | None
    jobs: Sequence[Any]
    workers: Sequence[str | None]
    accounts: list[Usage]


def overview(context: Context) -> Overview:
    context.caller.require_admin()
    unfinished = Job.status.in_(UNFINISHED) & Job.parent_id.is_(None)
    jobs = (
        select(Job.id, Job.kind, Job.status, Job.progress, Job.worker, Job.created_at, User.name)
        .join(User, User.id == Job.owner_id)
        .where(unfinished)
        .order_by(Job.status.desc(), Job.priority, Job.created_at)
    )
    workers = select(Job.worker).where(Job.status == "running", Job.worker.is_not(None)).distinct()
    tally = select(Job.owner_id, Job.status, func.count()).where(unfinished)
    fault = context.examiner.trouble()
    with context.database.reading() as session:
        rows = session.execute(tally.group_by(Job.owner_id, Job.status))
        counts = {(owner, status): count for owner, status, count in rows}
        successors = possible_successors(session)
        accounts = [
            Usage(
                user,
                used_bytes(context, session, user.id),
                quota_mb(context, user),
                queued=counts.get((user.id, "queued"), 0),
                running=counts.get((user.id, "running"), 0),
                successors=successors[user.id],
            )
            for user in session.scalars(select(User).order_by(User.name)).all()
        ]
        return Overview(
            context.runner.name,
            fault,
            session.execute(jobs.limit(_JOBS_SHOWN)).all(),
            session.scalars(workers).all(),
            accounts,
        )


def invite(context: Context, *, name: str, is_admin: bool) -> str:
    """Returns the path of the new account's one-time link."""
    context.caller.require_admin()
    with context.database.writing() as session:
        context.database.lock(session, "links")
        return users.reset(session, users.add_user(session, name, is_admin=is_admin))


def reset_password(context: Context, *, user_id: str) -> tuple[str, str]:
    """Returns the account's name, and the path of its one-time link."""
    with context.database.writing() as session:
        user = _user(context, session, user_id)
        if user.id == context.caller.user_id:
            raise InputError("Change your own password on your account's page.")
        return user.name, users.reset(session, user)


def set_quota(context: Context, *, user_id: str, quota: int | None) -> str:
    """None stands for the server's usual quota. Returns the account's name."""
    with context.database.writing() as session:
        user = _user(context, session, user_id)
        user.quota_mb = quota
        return user.name


def set_active(context: Context, *, user_id: str, is_active: bool) -> str:
    """Returns the account's name."""
    with context.database.writing() as session:
        user = _other_user(context, session, user_id)
        user.is_active = is_active
        if not is_active:
            users.revoke_all(session, user)
        return user.name


def set_admin(context: Context, *, user_id: str, is_admin: bool) -> str:
    """Returns the account's name."""
    with context.database.writing() as session:
        user = _other_user(context, session, user_id)
        user.is_admin = is_admin
        return user.name


def hand_over_projects(context: Context, *, user_id: str, to: str) -> int:
    """Returns how many of a deactivated account's projects the member named `to` now owns."""
    with context.database.writing() as session:
        owner = _user(context, session, user_id)
        return hand_over(context, session, owner, users.active_user(session, to))


def cancel_any_job(context: Context, *, job_id: str) -> None:
    context.caller.require_admin()
    if job_id.isalnum():
        lifecycle.cancel(context.database, job_id)
        context.waiters.announce(job_id)


def _other_user(context: Context, session: Session, user_id: str) -> User:
    user = _user(context, session, user_id)
    if user.id == context.caller.user_id:
        raise InputError("You cannot lock yourself out. Ask another administrator.")
    return user


def _user(context: Context, session: Session, user_id: str) -> User:
    context.caller.require_admin()
    user = session.get(User, user_id, with_for_update=True) if user_id.isalnum() else None
    if user is None:
        raise NotFoundError("There is no such account.")
    return user
