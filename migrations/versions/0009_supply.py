"""Reservoirs, their alerts, tariffs and dated prices."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("alerts", sa.Column("reservoir", sa.Text))
    op.add_column("alerts", sa.Column("due", sa.BigInteger))
    for name in "reservoirs", "tariffs":
        op.create_table(
            name,
            sa.Column("id", sa.Integer, primary_key=True),
            sa.Column("name", sa.Text, nullable=False, unique=True),
            sa.Column("settings", sa.JSON, nullable=False),
            sqlite_autoincrement=True,
        )
    op.add_column("reservoirs", sa.Column("checked_version", sa.Text))
    owner = sa.ForeignKey("tariffs.id", ondelete="CASCADE")
    op.create_table(
        "prices",
        sa.Column("tariff_id", sa.Integer, owner, primary_key=True),
        sa.Column("time", sa.BigInteger, primary_key=True),
        sa.Column("end", sa.BigInteger, nullable=False),
        sa.Column("price", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )
