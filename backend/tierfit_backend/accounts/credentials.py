"""Sessions, API tokens and one-time links. Each is a random secret, of which a hash is stored."""

import asyncio
import hashlib
import secrets
from datetime import timedelta

from sqlalchemy import bindparam, delete, select
from sqlalchemy.orm import Session

from tierfit_backend.access import Caller
from tierfit_backend.errors import NotSignedInError
from tierfit_worker.store.database import Database
from tierfit_worker.store.driver_errors import named_faults
from tierfit_worker.store.tables import Credential, CredentialKind, User, now

_LIVE = select(Credential, User).join(User).where(User.is_active)
_LIVE = _LIVE.where(Credential.expires_at > bindparam("now"))
# Every request waits for this one, so it is built once and makes no objects.
_CALLERS = _LIVE.with_only_columns(
    Credential.kind, Credential.secret_hash, User.id, User.name, User.is_admin, Credential.id
).where(Credential.secret_hash.in_(bindparam("hashes", expanding=True)))
_LIVE_ID = _LIVE.with_only_columns(Credential.id).where(Credential.id == bindparam("id"))
_MOST_AT_ONCE = 500  # databases limit the parameters of a statement


def issue(
    session: Session, user_id: str, kind: CredentialKind, *, days: float, label: str = ""
) -> tuple[Credential, str]:
    """The new row, and its secret, which cannot be had again."""
    session.execute(
        delete(Credential).where(Credential.user_id == user_id, Credential.expires_at < now())
    )
    secret = f"tierfit_{secrets.token_urlsafe(32)}"
    credential = Credential(
        user_id=user_id,
        kind=kind,
        secret_hash=_digest(secret),
        label=label,
        expires_at=now() + timedelta(days=days),
    )
    session.add(credential)
    session.flush()
    return credential, secret


def look_up(session: Session, kind: CredentialKind, secret: str) -> tuple[Credential, User] | None:
    query = _LIVE.where(Credential.kind == kind, Credential.secret_hash == _digest(secret))
    found = session.execute(query, {"now": now()}).first()
    return (found[0], found[1]) if found else None


def require_live(database: Database, caller: Caller) -> None:
    """Refuse a caller whose session or token has ended since their request came."""
    if caller.credential_id is None:
        return
    with named_faults(), database.engine.connect() as connection:
        found = connection.scalar(_LIVE_ID, {"id": caller.credential_id, "now": now()})
    if found is None:
        raise NotSignedInError("The token or session was revoked, or expired, during the wait.")


class Identifier:
    """Looks up in one statement all the secrets that came during the last one.

    Nothing is remembered, and each look-up begins after its request came, so a revoked secret
    fails at once.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: list[tuple[tuple[str, str], asyncio.Future[Caller | None]]] = []
        self._task: asyncio.Task[None] | None = None

    async def identify(self, kind: CredentialKind, secret: str) -> Caller | None:
        answer: asyncio.Future[Caller | None] = asyncio.get_running_loop().create_future()
        self._waiting.append(((kind, _digest(secret)), answer))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._answer_all())
        return await answer

    async def _answer_all(self) -> None:
        while batch := self._waiting[:_MOST_AT_ONCE]:
            del self._waiting[: len(batch)]
            # Not FastAPI's threads, which may all be busy with uploads.
            lookup = asyncio.to_thread(self._callers, {digest for (_, digest), _ in batch})
            (found,) = await asyncio.gather(lookup, return_exceptions=True)
            for key, answer in batch:
                if answer.cancelled():
                    continue
                if isinstance(found, BaseException):
                    answer.set_exception(found)
                else:
                    answer.set_result(found.get(key))

    def _callers(self, hashes: set[str]) -> dict[tuple[str, str], Caller]:
        with named_faults(), self._database.engine.connect() as connection:
            rows = connection.execute(_CALLERS, {"hashes": list(hashes), "now": now()}).all()
        return {
            (kind, digest): Caller(user_id, name, is_admin, own_id, by_token=kind == "token")
            for kind, digest, user_id, name, is_admin, own_id in rows
        }


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
