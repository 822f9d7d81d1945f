"""A message remembers who has it, and can be given up."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("outbox", sa.Column("reached", sa.JSON, nullable=False, server_default="[]"))
    op.add_column("outbox", sa.Column("problem", sa.Text))
    op.add_column("outbox", sa.Column("given_up", sa.BigInteger))
