"""A detector's checksums are packed, since every round writes them. The next one fills them in."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.drop_column("detectors", "checksums")
    first_hour = sa.Column("first_hour", sa.BigInteger, nullable=False, server_default="0")
    op.add_column("detectors", first_hour)
    op.add_column("detectors", sa.Column("hourly_checksums", sa.LargeBinary))
