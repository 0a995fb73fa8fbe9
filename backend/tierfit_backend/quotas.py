"""Storage. Files and results count against the owner of their project, whoever added them."""

from threading import Lock

from cachetools import TTLCache
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from tierfit_backend.context import Context
from tierfit_backend.errors import TooLargeError
from tierfit_worker.settings import MEGABYTE
from tierfit_worker.store.tables import Dataset, Job, LargeCovariance, Member, User

# Adding up the results takes too long to do before each of a script's thousands of fits.
_had_room: TTLCache[str, bool] = TTLCache(1000, ttl=2)
_lock = Lock()


def used_bytes(context: Context, session: Session, user_id: str) -> int:
    owned = select(Member.project_id).filter_by(user_id=user_id, role="owner")
    size = func.length if context.database.is_sqlite else func.pg_column_size
    files = select(func.sum(Dataset.stored_bytes)).where(Dataset.project_id.in_(owned))
    job_size = (
        size(Job.request) + func.coalesce(size(Job.result), 0) + func.coalesce(size(Job.view), 0)
    )
    jobs = select(func.sum(job_size)).where(Job.project_id.in_(owned))
    covariances = (
        select(func.sum(size(LargeCovariance.content))).join(Job).where(Job.project_id.in_(owned))
    )
    return sum(int(session.scalar(total) or 0) for total in (files, jobs, covariances))


def quota_mb(context: Context, user: User) -> int:
    return context.settings.storage_mb if user.quota_mb is None else user.quota_mb


def require_room(context: Context, session: Session, project_id: str, n_bytes: int) -> None:
    """Holds off other additions for the same owner until the transaction ends."""
    if not context.settings.login:
        return
    owner = session.scalars(
        select(User).join(Member).where(Member.project_id == project_id, Member.role == "owner")
    ).one()
    context.database.lock(session, f"storage {owner.id}")
    allowed = quota_mb(context, owner)
    if used_bytes(context, session, owner.id) + n_bytes > allowed * MEGABYTE:
        raise TooLargeError(
            f"This would take {owner.name}'s projects past their storage quota of {allowed:,} MB. "
            "Delete data sets or results, or ask an administrator for more."
        )


def require_room_for_job(context: Context, session: Session, project_id: str) -> None:
    with _lock:
        if project_id in _had_room:
            return
    require_room(context, session, project_id, 0)
    with _lock:
        _had_room[project_id] = True
