"""An alert can be withdrawn, and a detector remembers when changes were delivered."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    withdrawn = sa.Column("withdrawn", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("alerts", withdrawn)
    deliveries = sa.Column("deliveries", sa.JSON, nullable=False, server_default="{}")
    op.add_column("detectors", deliveries)
    op.drop_column("detectors", "late_at")
