"""Tables and columns go by the field's words, and reference forecasts state their format."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

TABLES = {"watches": "detectors", "yardsticks": "reference_forecasts"}
COLUMNS = {
    ("meters", "horizon"): "watermark",
    ("zones", "watched_at"): "detected_at",
    ("zones", "watched_version"): "detected_version",
    ("models", "basis"): "settings_hash",
    ("watches", "basis"): "settings_hash",
    ("watches", "since"): "live_since",
    ("watches", "judged"): "watermark",
    ("watches", "holes"): "gaps",
}


def upgrade() -> None:
    for (table, old), new in COLUMNS.items():
        op.alter_column(table, old, new_column_name=new)
    for old, new in TABLES.items():
        op.rename_table(old, new)
    version = sa.Column("version", sa.Integer, nullable=False, server_default="1")
    op.add_column("reference_forecasts", version)
