"""A data set's row can hold a large file that is still being read."""

import sqlite3

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    staged = sa.Column("is_staged", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("datasets", staged)
    if op.get_bind().dialect.name == "sqlite" and sqlite3.sqlite_version_info < (3, 35):
        # It cannot drop a column, and to rebuild the table would delete what refers to its rows.
        if op.get_bind().scalar(sa.text("SELECT count(*) FROM datasets")):
            raise ValueError("a store from before the first release needs SQLite 3.35 or later")
        with op.batch_alter_table("datasets", recreate="always") as datasets:
            datasets.drop_column("table_hash")
    else:
        op.execute("ALTER TABLE datasets DROP COLUMN table_hash")
