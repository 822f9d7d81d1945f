"""The commands for API keys."""

from typing import Annotated, Literal

import typer

from app.cli.common import the_database

commands = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)


@commands.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what holds it.")],
    role: Annotated[
        Literal["read", "write", "operate", "admin"],
        typer.Option(help="write only posts data. operate reads, trains and handles alerts."),
    ],
    zone: Annotated[list[str] | None, typer.Option(help="Limit it to a zone. Repeatable.")] = None,
) -> None:
    """Print a new key. It cannot be shown again."""
    from app.service.catalog import keys, zones

    database = the_database()
    typer.echo(keys.create(database, name, role, zone or ()))
    for missing in sorted(set(zone or ()) - {row.name for row in zones.every(database)}):
        typer.echo(f"There is no zone {missing!r} yet.", err=True)


@commands.command("list")
def list_keys() -> None:
    """Show each key's name, role and zones."""
    from rich.console import Console
    from rich.table import Table

    from app.core.time import moment_of
    from app.service.catalog import keys

    table = Table("name", "role", "zones", "made", "revoked", box=None)
    for key in keys.every(the_database()):
        dates = (
            f"{moment_of(time):%Y-%m-%d}" if time else "" for time in (key.created, key.revoked)
        )
        table.add_row(key.name, key.role, ", ".join(key.zones or ["all"]), *dates)
    Console(markup=False, emoji=False).print(table)


@commands.command()
def revoke(name: str) -> None:
    """Stop a key from working, at once."""
    from app.service.catalog import keys

    keys.revoke(the_database(), name)
    typer.echo(f"Revoked {name}.")
