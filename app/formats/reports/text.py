"""A study's result as tables of text, which the terminal shows and the HTML page includes."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

Records = list[dict[str, Any]]


class Listing(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    remark: str


def _size(value: float) -> str:
    """Four significant digits, or the whole number if that is longer."""
    return f"{value:,.0f}" if 999.95 <= abs(value) < 1e15 else f"{value:#.4g}"


def _bounds(ends: list[float | None]) -> str:
    named = zip(("from", "up to"), ends, strict=True)
    return " ".join(f"{word} {end:g}" for word, end in named if end is not None) or "none"


_TENTHS, _THOUSANDTHS = "{:.1f}".format, "{:.3f}".format
_COLUMNS: dict[str, tuple[str, Any]] = {  # a heading and a format, by the result's key
    "mape": ("error %", _TENTHS),
    "mape_sd": ("± seeds", _TENTHS),
    "worst": ("worst %", _TENTHS),
    "mae": ("MAE", _size),
    "rmse": ("RMSE", _size),
    "r": ("R", _THOUSANDTHS),
    "select": ("choice", str),
    "factors": ("factors", lambda names: ", ".join(names) or "none"),
    "gra": ("GRA grade", _THOUSANDTHS),
    "lasso": ("Lasso", "{:z.3f}".format),
    "used": ("used", ["no", "yes"].__getitem__),
    "backtest_mae": ("backtest MAE", _size),
    "weight": ("weight", "{:.0%}".format),
    "order": ("ARIMA (p, d, q)", lambda order: str(tuple(order))),
    "white_noise_p": ("white noise p", _THOUSANDTHS),
    "bounds": ("bounds", _bounds),
    **{name: (name, _size) for name in ("actual", "predicted", "value", "p10", "p90")},
}
_LISTINGS = {  # a title and columns, by the part of the result
    "errors": ("Held-out errors", "method mape mape_sd worst mae rmse r"),
    "test": ("Held-out rows", "time actual predicted"),
    "forecast": ("Forecast, with its 80% interval", "scenario time value p10 p90"),
    "selections": ("Three ways to choose factors", "select mape mape_sd mae factors"),
    "factors": ("Factors", "factor gra lasso used"),
    "blend": ("The blend, by a backtest inside the training rows", "member backtest_mae weight"),
    "drivers": ("Projected drivers", "factor order white_noise_p bounds"),
}
_REMARKS = {
    "errors": "error: mean absolute; ± seeds: its standard deviation; worst: the worst row.",
    "forecast": "Refitted on all rows. One outcome in ten should fall below p10, one above p90.",
    "selections": "Held-out errors of the same method. 'given' keeps every candidate.",
    "factors": "Graded on the training rows. Lasso: the standardised coefficient.",
    "blend": "Cautious members start with more weight: a freer one has to win by far.",
    "drivers": "With p under 0.05, the model has missed a pattern.",
}


def summary(result: dict[str, Any]) -> str:
    trained, tested = (
        "{first} to {last} ({rows} rows)".format(**result[part]) for part in ("trained", "tested")
    )
    return (
        f"Method: {result['method']}. Trained on {trained}, tested on {tested} with the drivers "
        f"known. Errors are means over {result['seeds']} seeds."
    )


def select(result: dict[str, Any], target: str | None) -> dict[str, Records]:
    """The result's records of one target, by part. With None, those of the drivers."""
    parts = [*_LISTINGS, "history"]
    return {part: [row for row in result[part] if row.get("target") == target] for part in parts}


def listings(parts: dict[str, Records]) -> Iterator[Listing]:
    for part, (title, keys) in _LISTINGS.items():
        if rows := parts[part]:
            columns = [(key, *_COLUMNS.get(key, (key, str))) for key in keys.split()]
            header = [heading for _, heading, _ in columns]
            cells = [
                ["–" if row[key] is None else show(row[key]) for key, _, show in columns]
                for row in rows
            ]
            numeric = [isinstance(rows[0][key], float | None) for key in keys.split()]
            yield Listing(title, header, cells, numeric, _REMARKS.get(part, ""))


def terminal(result: dict[str, Any]) -> Iterator[RenderableType]:
    """The verdicts come last, where the eye lands."""
    for target in result["targets"]:
        yield _text(target, "bold underline")
        yield from map(_table, listings(select(result, target)))
    yield from map(_table, listings(select(result, None)))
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
