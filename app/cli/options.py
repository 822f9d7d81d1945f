"""Options that the commands which read files share."""

from typing import Annotated, Literal

import typer

_FILE, _METER = "How to read the file", "What the meter measures"

Encoding = Annotated[str, typer.Option(help="Such as latin-1.", rich_help_panel=_FILE)]
DateOrder = Annotated[
    Literal["dmy", "mdy", "ymd"] | None,
    typer.Option(help="If the file cannot decide it.", rich_help_panel=_FILE),
]
Decimal = Annotated[
    Literal[".", ","] | None,
    typer.Option(help="The decimal mark, if the file cannot decide it.", rich_help_panel=_FILE),
]
Kind = Annotated[
    Literal["flow", "volume", "totalizer", "level"] | None,
    typer.Option(help="By default a flow.", rich_help_panel=_METER),
]
Stamp = Annotated[
    Literal["start", "end"] | None,
    typer.Option(help="Which end of its interval a time marks.", rich_help_panel=_METER),
]
