"""The tables kept for pages are drawn again from the results, with today's headings and notes."""

from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.execute('UPDATE jobs SET "view" = NULL WHERE "view" IS NOT NULL')
