"""Zones' daily figures, which are worked out from the readings, and their repairs."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def _zone_id(*, primary_key: bool) -> sa.Column:
    owner = sa.ForeignKey("zones.id", ondelete="CASCADE")
    return sa.Column("zone_id", sa.Integer, owner, nullable=False, primary_key=primary_key)


def upgrade() -> None:
    op.create_table(
        "figure_sources",
        _zone_id(primary_key=True),
        sa.Column("settings_hash", sa.Text, nullable=False),
        sa.Column("bookmarks", sa.JSON, nullable=False),
        sa.Column("cutoff", sa.BigInteger, nullable=False),
        sa.Column("until", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "daily_figures",
        _zone_id(primary_key=True),
        sa.Column("first_day", sa.Integer, primary_key=True),
        sa.Column("numbers", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "repairs",
        sa.Column("id", sa.Integer, primary_key=True),
        _zone_id(primary_key=False),
        sa.Column("day", sa.Integer, nullable=False),
        sa.Column("note", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("repairs_by_zone", "repairs", ["zone_id"])
