"""A meter feeds a zone between two dates."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name, default in ("start", -(2**62)), ("end", 2**62):
        column = sa.Column(name, sa.BigInteger, nullable=False, server_default=str(default))
        op.add_column("zone_meters", column)
