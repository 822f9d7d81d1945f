"""What the commands share: options for reading files, and reports on standard error."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import wraps
from inspect import Parameter, Signature, signature
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from app.formats.batch import Account, ReadOptions
    from app.store.engine.database import Database

SHOWN_REASONS, SHOWN_COLUMNS = 10, 20
_FILE, METER_PANEL = "How to read the file", "What the meter measures"

READINGS = typer.Argument(exists=True, dir_okay=False, help="CSV, TSV or xlsx.")


def _how(help: str, **more: Any) -> Any:
    return typer.Option(help=help, rich_help_panel=_FILE, **more)


Encoding = Annotated[str, _how("Such as cp1252.")]


def file_options(
    columns: Annotated[list[str] | None, _how("A column of values to take. Repeatable.")] = None,
    name_columns: Annotated[
        list[str] | None, _how("A column that names a row's meter. Repeatable.")
    ] = None,
    time_columns: Annotated[
        list[str] | None, _how("A header, or a number from 1. Repeatable.")
    ] = None,
    time_format: Annotated[str | None, _how("As for strptime, such as '%d.%m.%Y %H'.")] = None,
    skip_rows: Annotated[int, _how("Lines above the table.", min=0)] = 0,
    encoding: Encoding = "utf-8",
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, _how("If the file cannot decide it.")
    ] = None,
    decimal: Annotated[
        Literal[".", ","] | None, _how("The decimal mark, if the file cannot decide it.")
    ] = None,
) -> None:
    """How to read a file."""


def with_options(*groups: Callable) -> Callable[[Callable], Callable]:
    """Give a command the parameters of other functions too. It finds them in `context.params`."""

    def decorate(command: Callable) -> Callable:
        own = signature(command).parameters

        @wraps(command)
        def wider(**given: Any) -> None:
            command(**{name: given[name] for name in own})

        every = (
            one for group in (command, *groups) for one in signature(group).parameters.values()
        )
        by_keyword = [one.replace(kind=Parameter.KEYWORD_ONLY) for one in every]
        vars(wider)["__signature__"] = Signature(by_keyword)
        return wider

    return decorate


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
