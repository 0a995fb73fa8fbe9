"""Chunks of bootstraps and studies, their time, and the order of claims among owners."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("parent_id", sa.String))
    op.add_column("jobs", sa.Column("seconds_left", sa.Double))
    op.add_column("jobs", sa.Column("seconds_spent", sa.Double, nullable=False, server_default="0"))
    op.create_index("ix_jobs_parent_id", "jobs", ["parent_id", "status", "finished_at"])
    op.create_index("ix_jobs_owner_id", "jobs", ["owner_id", "started_at"])
