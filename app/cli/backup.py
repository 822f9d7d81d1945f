import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from app.store.engine.database import Database


def backup(file: Annotated[Path, typer.Argument(help="A new file, or - for stdout.")]) -> None:
    """Copy the whole database to a file. The service can keep running."""
    from app.service.runtime.backup import save, write

    database = _database()
    if str(file) == "-":
        write(database, sys.stdout.buffer)
    else:
        save(database, file)
    typer.echo(f"Backed up {database}.", err=True)


def restore(
    file: Annotated[typer.FileBinaryRead, typer.Argument(help="A backup, or - for stdin.")],
) -> None:
    """Fill a new, empty database from a backup of either SQLite or PostgreSQL."""
    from app.service.runtime import backup

    database = _database()
    backup.restore(database, file)
    typer.echo(f"Restored into {database}.", err=True)


def _database() -> "Database":
    """As it is: neither created nor upgraded."""
    from app.settings import Settings
    from app.store.engine.database import Database

    return Database(Settings().database_url.get_secret_value())
