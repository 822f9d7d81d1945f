"""What the commands share: options for reading files, and reports on standard error."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from app.formats.batch import Account, ReadOptions
    from app.store.engine.database import Database

SHOWN_REASONS, SHOWN_COLUMNS = 10, 20
_FILE, METER_PANEL = "How to read the file", "What the meter measures"

READINGS = typer.Argument(exists=True, dir_okay=False, help="CSV, TSV or xlsx.")
KIND = typer.Option(help="By default a flow.", rich_help_panel=METER_PANEL)

Encoding = Annotated[str, typer.Option(help="Such as cp1252.", rich_help_panel=_FILE)]
DateOrder = Annotated[
    Literal["dmy", "mdy", "ymd"] | None,
    typer.Option(help="If the file cannot decide it.", rich_help_panel=_FILE),
]
Decimal = Annotated[
    Literal[".", ","] | None,
    typer.Option(help="The decimal mark, if the file cannot decide it.", rich_help_panel=_FILE),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(help="A column of values to take. Repeatable.", rich_help_panel=_FILE),
]
NameColumns = Annotated[
    list[str] | None,
    typer.Option(help="A column that names a row's meter. Repeatable.", rich_help_panel=_FILE),
]
TimeColumns = Annotated[
    list[str] | None,
    typer.Option(help="A header, or a number from 1. Repeatable.", rich_help_panel=_FILE),
]
TimeFormat = Annotated[
    str | None, typer.Option(help="As for strptime, such as '%d.%m.%Y %H'.", rich_help_panel=_FILE)
]
SkipRows = Annotated[int, typer.Option(min=0, help="Lines above the table.", rich_help_panel=_FILE)]
Stamp = Annotated[
    Literal["start", "end"] | None,
    typer.Option(help="Which end of its interval a time marks.", rich_help_panel=METER_PANEL),
]


def read_options(given: dict[str, Any]) -> "ReadOptions":
    """From those of a command's parameters that say how to read a file."""
    from app import clock
    from app.core.time import known_timezone
    from app.formats.batch import ReadOptions

    options = {name: given[name] for name in ReadOptions.__annotations__ if given.get(name)}
    if "timezone" in options:
        options["timezone"] = known_timezone(options["timezone"])
    return ReadOptions(clock.now(), **options)


def the_database() -> "Database":
    """Named aloud: under another user or environment, it is not the service's."""
    from app.service.runtime.resources import open_database
    from app.settings import Settings

    database = open_database(Settings())
    typer.echo(f"Database: {database}", err=True)
    return database


@contextmanager
def database_to_try() -> Iterator["Database"]:
    """For a dry run: the service's database or, if there is none yet, a passing empty one."""
    from app.service.runtime.resources import database_of
    from app.settings import Settings
    from app.store.engine.database import Database
    from app.store.engine.migrate import exists, migrate

    with closing(database_of(Settings())) as database:
        if exists(database):
            yield the_database()
            return
        typer.echo(f"Database: {database}, which does not exist yet", err=True)
    with TemporaryDirectory() as folder, closing(Database(f"sqlite:///{folder}/empty.db")) as empty:
        migrate(empty)
        yield empty


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that takes the steps done and due."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(escape(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def account_lines(account: "Account") -> Iterator[str]:
    """How each column was read, and which words of quality were not known."""

    def listed(names: list[str]) -> str:
        more = len(names) - SHOWN_COLUMNS
        return ", ".join(map(repr, names[:SHOWN_COLUMNS])) + f" and {more:,} more" * (more > 0)

    roles: dict[str, list[str]] = {}
    for name, role in account.columns:
        roles.setdefault(role, []).append(name)
    if roles:
        yield "; ".join(f"{role}: {listed(names)}" for role, names in roles.items())
    if account.unknown_qualities:
        yield f"unknown quality, taken for good: {listed(sorted(account.unknown_qualities))}"


def report_rejections(heading: str, count: int, rejected: Sequence[tuple[int, str]]) -> None:
    """Each reason once, at its first row, so that a common one does not hide the others."""
    if not count:
        return
    first_rows: dict[str, int] = {}
    for row, reason in rejected:
        first_rows.setdefault(reason, row)
    lines = [f"  row {row}: {reason}" for reason, row in first_rows.items()][:SHOWN_REASONS]
    if more := count - len(lines):
        lines.append(f"  and {more:,} more")
    typer.echo("\n".join([f"{heading}: {count:,} rejected", *lines]), err=True)
