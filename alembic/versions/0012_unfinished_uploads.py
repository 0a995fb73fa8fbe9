"""An upload is stored in one transaction. Any that a crash left half stored is to be erased."""

from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.execute(
        "UPDATE datasets SET is_deleted = true, project_id = 'default', stored_bytes = 0 "
        "WHERE is_staged"
    )
