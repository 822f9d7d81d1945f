"""What the commands share: options for reading files, and reports on standard error."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from app.store.engine.database import Database

SHOWN_REASONS = 10
_FILE, _METER = "How to read the file", "What the meter measures"

READINGS = typer.Argument(exists=True, dir_okay=False, help="CSV, TSV or xlsx.")
KIND = typer.Option(help="By default a flow.", rich_help_panel=_METER)

Encoding = Annotated[str, typer.Option(help="Such as cp1252.", rich_help_panel=_FILE)]
DateOrder = Annotated[
    Literal["dmy", "mdy", "ymd"] | None,
    typer.Option(help="If the file cannot decide it.", rich_help_panel=_FILE),
]
Decimal = Annotated[
    Literal[".", ","] | None,
    typer.Option(help="The decimal mark, if the file cannot decide it.", rich_help_panel=_FILE),
]
Stamp = Annotated[
    Literal["start", "end"] | None,
    typer.Option(help="Which end of its interval a time marks.", rich_help_panel=_METER),
]


def the_database() -> "Database":
    """Named aloud: under another user or environment, it is not the service's."""
    from app.service.runtime.resources import open_database
    from app.settings import Settings

    database = open_database(Settings())
    typer.echo(f"Database: {database}", err=True)
    return database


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
