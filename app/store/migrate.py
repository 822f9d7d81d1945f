"""Bring a database to this release's schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from app.errors import BadInput
from app.store.database import Connection, Database
from app.store.locks import one_at_a_time

_PACKAGE = Path(__file__).parents[1]
# The wheel carries the migrations inside the package; a checkout has them beside it.
_SCRIPTS = (_PACKAGE if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent) / "migrations"


def migrate(database: Database, target: str = "head") -> None:
    if database.file:
        database.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        database.file.touch(mode=0o600)
    with database.write() as connection:
        one_at_a_time(connection)
        found = schema_version(connection)
        if found and found not in schema_versions():
            raise BadInput(
                f"The database {database} was written by a newer Diurnal (schema {found}; this "
                f"release knows up to {schema_versions()[-1]}). Upgrade Diurnal to open it."
            )
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
        command.upgrade(config, target)


def schema_version(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def schema_versions() -> list[str]:
    """Oldest first."""
    return [script.revision for script in ScriptDirectory(_SCRIPTS).walk_revisions()][::-1]
