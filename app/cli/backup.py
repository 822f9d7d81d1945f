"""Backing up the database, and restoring it."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def backup(file: Annotated[Path, typer.Argument(help="A new file, or - for stdout.")]) -> None:
    """Copy the whole database to a file. The service can keep running."""
    from app.service.runtime.backup import save, write
    from app.service.runtime.resources import database_of
    from app.settings import Settings

    database = database_of(Settings())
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
    from app.service.runtime.resources import database_of
    from app.settings import Settings

    database = database_of(Settings())
    backup.restore(database, file)
    typer.echo(f"Restored into {database}.", err=True)
