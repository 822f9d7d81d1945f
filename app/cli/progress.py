"""What commands tell on standard error, beside their result."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import typer

SHOWN_REASONS = 10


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
