"""Tables and columns go by the field's words."""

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
}


def upgrade() -> None:
    for (table, old), new in COLUMNS.items():
        op.alter_column(table, old, new_column_name=new)
    for old, new in TABLES.items():
        op.rename_table(old, new)
