"""An alert follows its event through a level shift, and keeps every note."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

COLUMNS = [
    ("shifted", sa.BigInteger, None),
    ("accepted", sa.Boolean, sa.false()),
    ("present_size", sa.Double, None),
    ("first_size", sa.Double, None),
    ("raised_size", sa.Double, None),
    ("baseline", sa.LargeBinary, None),
    ("settled_weeks", sa.Integer, "0"),
    ("settled_volume", sa.Double, "0"),
    ("news", sa.Text, None),
    ("seen", sa.Boolean, sa.false()),
    ("notes", sa.JSON, "[]"),
]


def upgrade() -> None:
    op.alter_column("detectors", "gaps", new_column_name="checksums")
    for name, kind, default in COLUMNS:
        column = sa.Column(name, kind, nullable=default is None, server_default=default)
        op.add_column("alerts", column)
    op.create_index("alerts_by_seen", "alerts", ["seen"])
    op.execute("UPDATE alerts SET news = 'new' WHERE NOT announced")
    # Or every alert of the past would come into the overview.
    op.execute("UPDATE alerts SET seen = (ended IS NOT NULL OR acknowledged IS NOT NULL)")
    op.execute(
        "UPDATE alerts SET first_size = size, raised_size = size "
        "WHERE kind IN ('high_flow', 'low_flow', 'level_shift')"
    )
    # Only an operator could end one.
    op.execute(
        "UPDATE alerts SET shifted = raised, accepted = (ended IS NOT NULL) "
        "WHERE kind = 'level_shift'"
    )
    op.execute(
        "UPDATE alerts SET accepted = true WHERE kind = 'night_flow' AND ended = acknowledged"
    )

    alerts, connection = (
        sa.table("alerts", sa.column("id"), sa.column("notes", sa.JSON)),
        op.get_bind(),
    )
    noted = sa.text("SELECT id, coalesce(acknowledged, raised), note FROM alerts WHERE note <> ''")
    for alert_id, time, text in connection.execute(noted).all():
        notes = [{"time": time, "key": None, "text": text}]
        connection.execute(alerts.update().where(alerts.c.id == alert_id).values(notes=notes))
