"""A study belongs to the key that started it, if that key is limited to zones."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("owner", sa.Text))
