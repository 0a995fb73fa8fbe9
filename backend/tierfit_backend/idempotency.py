"""Lets a client repeat a POST whose answer it missed, without creating anything twice.

The key is stored in the transaction that creates the row, so neither exists without the other.
"""

import hashlib
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import delete
from sqlalchemy.orm import Session

from tierfit_backend.context import Context
from tierfit_backend.errors import ConflictError
from tierfit_worker.store.tables import IdempotencyKey, now

_KEPT = timedelta(hours=24)
# Begins the keys that the server gives to what it makes once for good. No client can send a tab.
_LASTING = "\t"


def create_once(context: Context, session: Session, new_id: str, *content: object) -> str | None:
    """The id that this request's key made before. If there is none, the key now names `new_id`.

    `content` stands in for a body that is not JSON.
    """
    if context.retry is None:
        return None
    key, request = context.retry
    user_id = context.caller.user_id
    fingerprint = hashlib.sha256(ascii((request, content)).encode()).hexdigest()
    context.database.lock(session, f"idempotency {user_id}")
    is_old = IdempotencyKey.created_at < now() - _KEPT
    expired = is_old & ~IdempotencyKey.key.startswith(_LASTING)
    session.execute(delete(IdempotencyKey).where(IdempotencyKey.user_id == user_id, expired))
    earlier = session.get(IdempotencyKey, (user_id, key))
    if earlier is None:
        session.add(
            IdempotencyKey(user_id=user_id, key=key, fingerprint=fingerprint, row_id=new_id)
        )
        return None
    if earlier.fingerprint != fingerprint:
        raise ConflictError(
            "This Idempotency-Key was used for a different request. Take a new one."
        )
    return earlier.row_id


def for_part(context: Context, part: str) -> Context:
    """The context for one of several things that a request creates, each under its own key."""
    if context.retry is None:
        return context
    key, request = context.retry
    return replace(context, retry=(f"{key} {part}", request))


def under_lasting_key(context: Context, key: str) -> Context:
    """The context for creating something once for each caller, under a key that never expires."""
    return replace(context, retry=(_LASTING + key, (key, b"")))


def recall_lasting(context: Context, key: str) -> str | None:
    """The id that the caller's lasting key has made, if any. Its row may have been deleted."""
    with context.database.reading() as session:
        made = session.get(IdempotencyKey, (context.caller.user_id, _LASTING + key))
        return made.row_id if made else None


def forget_lasting(context: Context, key: str, row_id: str) -> None:
    """Free a lasting key, unless another request has already given it a new row."""
    stale = {"user_id": context.caller.user_id, "key": _LASTING + key, "row_id": row_id}
    with context.database.writing() as session:
        session.execute(delete(IdempotencyKey).filter_by(**stale))
