"""A data set's row can hold a large file that is still being read."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    staged = sa.Column("is_staged", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("datasets", staged)
    op.execute("ALTER TABLE datasets DROP COLUMN table_hash")
