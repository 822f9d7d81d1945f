"""An exclusion can say that no water flowed, or that a meter was wrong."""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    op.add_column("exclusions", sa.Column("cause", sa.Text))
