"""Each of a gateway's series keeps its meter."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "series",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("meter", sa.Text, nullable=False, index=True),
    )
