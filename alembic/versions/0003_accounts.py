"""Accounts, the members of projects, owners of jobs, sizes, provenance and idempotency keys."""

import hashlib
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _create_accounts()
    op.create_table(
        "idempotency_keys",
        sa.Column("user_id", sa.String, _parent("idempotency_keys", "user"), nullable=False),
        sa.Column("key", sa.String, nullable=False),
        sa.Column("fingerprint", sa.String, nullable=False),
        sa.Column("row_id", sa.String, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False, index=True),
        sa.PrimaryKeyConstraint("user_id", "key", name="pk_idempotency_keys"),
    )
    # Columns are only added: SQLite alters one by dropping its table, which would cascade.
    op.add_column(
        "jobs", sa.Column("owner_id", sa.String, nullable=False, server_default="default")
    )
    op.add_column("jobs", sa.Column("provenance", sa.JSON))
    op.add_column("datasets", sa.Column("file_hash", sa.String, nullable=False, server_default=""))
    op.add_column(
        "datasets", sa.Column("stored_bytes", sa.BigInteger, nullable=False, server_default="0")
    )
    _measure_datasets()


def _create_accounts() -> None:
    users = op.create_table(
        "users",
        sa.Column("id", sa.String, nullable=False),
        sa.Column("name", sa.String, nullable=False, index=True, unique=True),
        sa.Column("password_hash", sa.String),
        sa.Column("is_admin", sa.Boolean, nullable=False),
        sa.Column("is_active", sa.Boolean, nullable=False),
        sa.Column("quota_mb", sa.Integer),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_users"),
    )
    op.create_table(
        "credentials",
        sa.Column("id", sa.String, nullable=False),
        sa.Column("user_id", sa.String, _parent("credentials", "user"), nullable=False, index=True),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("secret_hash", sa.String, nullable=False, index=True, unique=True),
        sa.Column("label", sa.String, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("expires_at", sa.DateTime, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_credentials"),
    )
    members = op.create_table(
        "members",
        sa.Column("project_id", sa.String, _parent("members", "project"), nullable=False),
        sa.Column("user_id", sa.String, _parent("members", "user"), nullable=False, index=True),
        sa.Column("role", sa.String, nullable=False),
        sa.PrimaryKeyConstraint("project_id", "user_id", name="pk_members"),
    )
    first = {"id": "default", "name": "admin", "is_admin": True, "is_active": True}
    op.bulk_insert(users, [first | {"created_at": datetime.now(UTC).replace(tzinfo=None)}])
    op.bulk_insert(members, [{"project_id": "default", "user_id": "default", "role": "owner"}])
    op.execute("UPDATE projects SET name = 'Personal' WHERE id = 'default'")


def _measure_datasets() -> None:
    connection = op.get_bind()
    original = sa.text(
        "SELECT content FROM chunks WHERE dataset_id = :id AND file = 'original' ORDER BY position"
    )
    measure = sa.text(
        "UPDATE datasets SET file_hash = :hash, stored_bytes = "
        "(SELECT coalesce(sum(length(content)), 0) FROM chunks WHERE dataset_id = :id) "
        "WHERE id = :id"
    )
    for dataset_id in connection.scalars(sa.text("SELECT id FROM datasets")).all():
        digest = hashlib.sha256()
        for piece in connection.scalars(original, {"id": dataset_id}):
            digest.update(piece)
        connection.execute(measure, {"id": dataset_id, "hash": digest.hexdigest()})


def _parent(table: str, parent: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{parent}s.id", name=f"fk_{table}_{parent}_id", ondelete="CASCADE")
