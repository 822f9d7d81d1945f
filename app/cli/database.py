from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from app.store.engine.database import Database


def the_database() -> "Database":
    """Named aloud: under another user or environment, it is not the service's."""
    from app.service.runtime.resources import open_database
    from app.settings import Settings

    database = open_database(Settings())
    typer.echo(f"Database: {database}", err=True)
    return database
