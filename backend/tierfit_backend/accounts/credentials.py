"""Sessions, API tokens and one-time links. Each is a random secret, of which a hash is stored."""

import hashlib
import secrets
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from tierfit_backend.access import Caller
from tierfit_worker.store.database import Database
from tierfit_worker.store.tables import Credential, CredentialKind, User, now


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
    query = select(Credential, User).join(User).where(User.is_active, Credential.kind == kind)
    query = query.where(Credential.secret_hash == _digest(secret), Credential.expires_at > now())
    found = session.execute(query).first()
    return (found[0], found[1]) if found else None


def identify(database: Database, kind: CredentialKind, secret: str) -> Caller | None:
    with database.reading() as session:
        found = look_up(session, kind, secret)
    if found is None:
        return None
    credential, user = found
    return Caller(user.id, user.name, user.is_admin, credential.id, by_token=kind == "token")


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
