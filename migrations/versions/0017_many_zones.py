"""What lets the scheduler find its work by a query, and do only what is new."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.add_column("zones", sa.Column("forecast_version", sa.Text))
    groups = op.create_table(
        "zone_groups",
        _owner("zone_id", "zones.id"),
        sa.Column("name", sa.Text, primary_key=True, index=True),
    )
    zones = sa.table("zones", sa.column("id"), sa.column("settings", sa.JSON))
    members = [
        {"zone_id": zone_id, "name": name}
        for zone_id, settings in op.get_bind().execute(zones.select())
        if "groups" in settings
        for name in settings["groups"]
    ]
    op.bulk_insert(groups, members)

    op.create_table(
        "cached_readings",
        _owner("meter_id", "meters.id"),
        sa.Column("bookmark", sa.JSON, nullable=False),
        sa.Column("start", sa.BigInteger, nullable=False),
        sa.Column("end", sa.BigInteger, nullable=False),
        sa.Column("readings", sa.LargeBinary, nullable=False),
        sa.Column("slots", sa.LargeBinary, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":  # or each round would decompress it
        op.execute("ALTER TABLE cached_readings ALTER COLUMN readings SET STORAGE EXTERNAL")


def _owner(name: str, target: str) -> sa.Column:
    return sa.Column(name, sa.Integer, sa.ForeignKey(target, ondelete="CASCADE"), primary_key=True)
