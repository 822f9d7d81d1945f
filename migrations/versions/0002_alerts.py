"""Alerts, the state of their rules, and their delivery."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _zone_id(*, primary_key: bool = False) -> sa.Column:
    owner = sa.ForeignKey("zones.id", ondelete="CASCADE")
    return sa.Column("zone_id", sa.Integer, owner, nullable=False, primary_key=primary_key)


def _zero_at_first(name: str) -> sa.Column:
    return sa.Column(name, sa.BigInteger, nullable=False, server_default="0")


def upgrade() -> None:
    op.add_column("zones", _zero_at_first("muted_until"))
    op.create_table(
        "watches",
        _zone_id(primary_key=True),
        sa.Column("basis", sa.Text, nullable=False),
        sa.Column("since", sa.BigInteger),
        sa.Column("judged", sa.BigInteger, nullable=False),
        sa.Column("holes", sa.JSON, nullable=False),
    )
    op.create_table(
        "yardsticks",
        _zone_id(primary_key=True),
        sa.Column("day", sa.BigInteger, primary_key=True),
        sa.Column("numbers", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "alerts",
        sa.Column("id", sa.Integer, primary_key=True),
        _zone_id(),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("meter", sa.Text),
        sa.Column("began", sa.BigInteger, nullable=False),
        sa.Column("raised", sa.BigInteger, nullable=False),
        sa.Column("ended", sa.BigInteger),
        sa.Column("size", sa.Double),
        sa.Column("volume", sa.Double),
        sa.Column("normal", sa.Double),
        sa.Column("announced", sa.Boolean, nullable=False),
        sa.Column("acknowledged", sa.BigInteger),
        sa.Column("note", sa.Text),
        sa.Column("exclusion_id", sa.Integer, sa.ForeignKey("exclusions.id", ondelete="SET NULL")),
        sqlite_autoincrement=True,
    )
    op.create_index("alerts_by_zone", "alerts", ["zone_id", "ended"])
    op.create_index("alerts_by_end", "alerts", ["ended"])
    op.create_table(
        "channels",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("settings", sa.JSON, nullable=False),
        _zero_at_first("busy_until"),
        sa.Column("last_delivered", sa.BigInteger),
        sa.Column("problem", sa.Text),
        sqlite_autoincrement=True,
    )
    channel = sa.ForeignKey("channels.id", ondelete="CASCADE")
    op.create_table(
        "outbox",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("channel_id", sa.Integer, channel, nullable=False),
        _zone_id(),
        sa.Column("message", sa.JSON, nullable=False),
        _zero_at_first("attempts"),
        _zero_at_first("due"),
        sqlite_autoincrement=True,
    )
    op.create_index("outbox_by_channel", "outbox", ["channel_id", "due"])
