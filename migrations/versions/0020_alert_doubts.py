"""An alert for the night flow says what points to a season."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.add_column("alerts", sa.Column("doubt", sa.Text))
