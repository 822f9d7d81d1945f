"""A study's result for a terminal."""

import re
from collections.abc import Iterator
from typing import Any

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from app.formats.reports.study_tables import Listing, driver_listings, summary, target_listings


def terminal(result: dict[str, Any]) -> Iterator[RenderableType]:
    """The verdicts come last, where the eye lands."""
    for target in result["targets"]:
        yield _text(target, "bold underline")
        yield from map(_table, target_listings(result, target))
    yield from map(_table, driver_listings(result))
    yield _text(summary(result))
    yield from (_text(note, "yellow") for note in result["notes"])
    yield from (_text(verdict, "bold") for verdict in result["verdicts"])


def _text(words: str, style: str = "") -> Text:
    """Neither markup nor control characters in a header are obeyed."""
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", words), style)


def _table(listing: Listing) -> Table:
    table = Table(title=listing.title, title_justify="left", box=box.SIMPLE_HEAD, min_width=52)
    for heading, numeric in zip(listing.header, listing.numeric, strict=True):
        table.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    for row in listing.rows:
        table.add_row(*map(_text, row))
    return table
