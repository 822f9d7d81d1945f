"""The `diurnal` command."""

import os
import sys
from typing import Annotated

import typer

from app.cli import backup, files, importing, keys, leakage, serve, study, zones
from app.core.errors import DiurnalError, explain

commands = typer.Typer(
    help="Water demand forecasts and burst alerts.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
commands.command()(serve.demo)
commands.command()(serve.serve)
commands.command("import")(importing.import_files)
commands.command("imports")(importing.list_imports)
commands.command("undo")(importing.undo_import)
commands.command()(files.forecast)
commands.command()(files.backtest)
commands.command()(leakage.leakage)
commands.command(cls=study.StudyCommand)(study.study)
commands.command()(backup.backup)
commands.command()(backup.restore)
commands.add_typer(keys.commands, name="key")
commands.add_typer(zones.commands, name="zones")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"diurnal {version('diurnal')}")
        raise typer.Exit


@commands.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def cli() -> None:
    # Threads slow matrices this small. It has to be said before numpy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        commands()
    except (DiurnalError, OSError) as error:
        sys.exit(f"Error: {error}")
    except ValueError as error:
        from pydantic import ValidationError

        if not isinstance(error, ValidationError):
            raise
        faults = error.errors()
        if error.title == "Settings":  # by the name under which the user set it
            for fault in faults:
                fault["loc"] = tuple(f"DIURNAL_{name}".upper() for name in fault["loc"])
        sys.exit(f"Error: {explain(faults)}")
