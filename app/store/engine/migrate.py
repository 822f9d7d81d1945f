"""Bring a database to this release's schema."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from app.core.errors import BadInput, Unavailable
from app.store.engine.database import Connection, Database
from app.store.engine.locks import one_at_a_time

_PACKAGE = Path(__file__).parents[2]
# The wheel carries the migrations inside the package; a checkout has them beside it.
_SCRIPTS = (_PACKAGE if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent) / "migrations"


def migrate(database: Database, target: str = "head") -> None:
    """Not even a read comes first: SQLite refuses one of two that open a new file together."""
    with maintained(database) as untimed, untimed.write() as connection:
        one_at_a_time(connection)
        check_known(schema_version(connection), f"The database {database}")
        upgrade(connection, target)


def exists(database: Database) -> bool:
    """Whether Diurnal has ever set it up. Asking makes no file."""
    if database.file and not database.file.exists():
        return False
    with maintained(database) as untimed, untimed.read() as connection:
        return schema_version(connection) is not None


@contextmanager
def maintained(database: Database) -> Iterator[Database]:
    """The database, for work that may take long, and whose operator needs a failure's cause."""
    if database.file and not database.file.exists():
        database.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        database.file.touch(mode=0o600)
    driver = database.engine.dialect.loaded_dbapi  # bulk statements raise its errors unwrapped
    try:
        with closing(Database(database.url, timeout=False)) as untimed:
            yield untimed
    except (Unavailable, sa.exc.DatabaseError, driver.DatabaseError) as error:
        cause = " ".join(str(error.__cause__ or error).split())
        raise Unavailable(f"The database {database} cannot be used: {cause}") from error


def upgrade(connection: Connection, target: str = "head") -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    command.upgrade(config, target)


def check_known(version: str | None, holder: str) -> None:
    if version and version not in schema_versions():
        raise BadInput(
            f"{holder} was written by a newer Diurnal (schema {version}; this release knows up "
            f"to {schema_versions()[-1]}). Upgrade Diurnal to open it."
        )


def schema_version(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


@cache
def schema_versions() -> list[str]:
    """Oldest first."""
    return [script.revision for script in ScriptDirectory(_SCRIPTS).walk_revisions()][::-1]
