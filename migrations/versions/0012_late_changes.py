"""A detector remembers when a meter that reports on change was late."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    late_at = sa.Column("late_at", sa.BigInteger, nullable=False, server_default="0")
    op.add_column("detectors", late_at)
