"""Uploaded and fetched weather each have rows of their own."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    owner = sa.ForeignKey("zones.id", ondelete="CASCADE")
    op.create_table(
        "weather_by_source",
        sa.Column("zone_id", sa.Integer, owner, primary_key=True),
        sa.Column("time", sa.BigInteger, primary_key=True),
        *(sa.Column(name, sa.Double) for name in ("temperature", "rain", "humidity", "wind")),
        sa.Column("fetched", sa.Boolean, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.execute("INSERT INTO weather_by_source SELECT * FROM weather")
    op.drop_table("weather")
    op.rename_table("weather_by_source", "weather")
