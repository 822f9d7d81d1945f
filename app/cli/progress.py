from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that takes the steps done and due. It draws on standard error."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(escape(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def report_rejections(count: int, rejected: Sequence[tuple[int, str]]) -> None:
    from typer import echo

    for row, reason in rejected[:10]:
        echo(f"  row {row}: {reason}", err=True)
    if count > 10:
        echo(f"  and {count - 10:,} more", err=True)
