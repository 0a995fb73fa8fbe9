"""Passes the shared projects of a deactivated account to one of their members.

Only a member can take a project over, so that this shows nobody anything new.
"""

from collections import defaultdict

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session, aliased

from tierfit.errors import InputError
from tierfit_backend.context import Context
from tierfit_backend.quotas import require_room
from tierfit_worker.store.tables import Member, User

_OWNER, _OWNING = aliased(User), aliased(Member)
_ACTIVE_MEMBERS = (
    select(Member.project_id)
    .join(User, User.id == Member.user_id)
    .join(_OWNING, _OWNING.project_id == Member.project_id)
    .join(_OWNER, _OWNER.id == _OWNING.user_id)
    .where(_OWNING.role == "owner", ~_OWNER.is_active, User.is_active)
)


def possible_successors(session: Session) -> defaultdict[str, dict[str, int]]:
    """By a deactivated owner's id, each member's name and how many of the projects they are in."""
    counts = _ACTIVE_MEMBERS.with_only_columns(_OWNER.id, User.name, func.count())
    successors: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for owner_id, name, count in session.execute(
        counts.group_by(_OWNER.id, User.name).order_by(User.name)
    ):
        successors[owner_id][name] = count
    return successors


def hand_over(context: Context, session: Session, owner: User, successor: User) -> int:
    """Return how many projects have changed hands. Their former owner stays as an editor."""
    if owner.is_active:
        raise InputError(f"The account {owner.name} is active, so it keeps its projects.")
    shared = _ACTIVE_MEMBERS.where(_OWNER.id == owner.id, User.id == successor.id)
    # The lock keeps the successor from leaving a project meanwhile.
    project_ids = session.scalars(shared.with_for_update(of=Member)).all()
    if not project_ids:
        raise InputError(f"{successor.name} is a member of no project that {owner.name} owns.")
    members = update(Member).where(Member.project_id.in_(project_ids))
    session.execute(members.where(Member.user_id == owner.id).values(role="editor"))
    session.execute(members.where(Member.user_id == successor.id).values(role="owner"))
    require_room(context, session, project_ids[0], 0)
    return len(project_ids)
