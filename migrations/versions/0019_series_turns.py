"""Series feed a meter in turns, so that any two which run side by side can be separated."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    turns = op.create_table(
        "series_turns",
        sa.Column("meter", sa.Text, primary_key=True),
        sa.Column("since", sa.BigInteger, primary_key=True),
        sa.Column("key", sa.Text, nullable=False, index=True),
        sa.Column("source", sa.Text, nullable=False, index=True),
        sa.Column("ids", sa.JSON, nullable=False),
        sa.Column("noted", sa.BigInteger, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False, index=True),
    )
    old = op.get_bind().execute(sa.text("SELECT meter, key FROM series ORDER BY since, key"))
    fixed = {"since": 0, "noted": 0, "revision": 1}
    rows = [
        {"meter": meter, "key": key, "source": key, "ids": [meter], **fixed}
        for meter, key in dict(old.all()).items()
    ]
    op.bulk_insert(turns, rows)
    op.drop_table("series")
