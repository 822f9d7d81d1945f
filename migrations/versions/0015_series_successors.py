"""A series that succeeded another can still be given a meter of its own."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("series", sa.Column("source", sa.Text, nullable=False, server_default=""))
    op.add_column("series", sa.Column("since", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("series", sa.Column("own_meter", sa.Text, nullable=False, server_default=""))
    op.create_index("ix_series_since", "series", ["since"])
