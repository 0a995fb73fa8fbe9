"""The workers' pulses, and data sets that are deleted but whose bytes are still being erased."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "pulses",
        sa.Column("name", sa.String, nullable=False),
        sa.Column("alive_until", sa.Double, nullable=False),
        sa.Column("trouble", sa.String),
        sa.PrimaryKeyConstraint("name", name="pk_pulses"),
    )
    op.add_column(
        "datasets", sa.Column("is_deleted", sa.Boolean, nullable=False, server_default=sa.false())
    )
