"""Imports can be undone, and a meter notes from when its readings were changed."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("meters", sa.Column("changes", sa.JSON, nullable=False, server_default="[]"))
    op.create_table(
        "imports",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("created", sa.BigInteger, nullable=False),
        sa.Column("key", sa.Text),
        sa.Column("file", sa.Text),
        sa.Column("declared", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "undo_log",
        sa.Column("id", sa.Integer, primary_key=True),
        _owner("import_id", "imports.id"),
        _owner("meter_id", "meters.id"),
        sa.Column("written", sa.BigInteger, nullable=False),
        sa.Column("first", sa.BigInteger, nullable=False),
        sa.Column("last", sa.BigInteger, nullable=False),
        sa.Column("count", sa.Integer, nullable=False),
        sa.Column("replaced", sa.Integer, nullable=False),
        sa.Column("before", sa.LargeBinary, nullable=False),
        sa.Index("undo_log_by_import", "import_id", "id"),
        sa.Index("undo_log_by_meter", "meter_id", "last"),
        sqlite_autoincrement=True,
    )


def _owner(name: str, column: str) -> sa.Column:
    return sa.Column(name, sa.Integer, sa.ForeignKey(column, ondelete="CASCADE"), nullable=False)
