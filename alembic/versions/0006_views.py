"""What a page shows of a job's result, kept beside it."""

import sqlite3

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("view", sa.JSON))
    if op.get_bind().dialect.name == "sqlite":
        # SQLite reads through a large value to reach the columns after it, so the result goes last.
        op.execute("ALTER TABLE jobs RENAME COLUMN result TO moved")
        op.add_column("jobs", sa.Column("result", sa.JSON))
        op.execute("UPDATE jobs SET result = moved, moved = NULL")
        if sqlite3.sqlite_version_info >= (3, 35):  # before that, the empty column has to stay
            op.execute("ALTER TABLE jobs DROP COLUMN moved")
