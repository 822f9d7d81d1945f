"""The table of which series feeds which meter is named for that."""

from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.rename_table("series_turns", "series_assignments")
    for column in "key", "source", "revision":
        op.drop_index(f"ix_series_turns_{column}")
        op.create_index(f"ix_series_assignments_{column}", "series_assignments", [column])
