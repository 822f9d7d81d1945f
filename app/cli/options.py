"""Options that the commands which read files share."""

from typing import Annotated, Literal

import typer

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
