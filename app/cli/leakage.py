"""The league table of one file. It needs no server and stores nothing."""

import sys
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import common
from app.cli.files import flow_unit, read_file, series_options

if TYPE_CHECKING:
    import pandas as pd

Date = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], help="Take the week before it, and not the file's last."),
]

# The columns that a file can fill, and their headings.
SHOWN = {
    "night_flow": "night flow",
    "last_week": "last week",
    "last_year": "last year",
    "best": "best",
    "excess_m3_per_day": "excess m3/d",
    "monthly_rise_m3_per_day": "monthly rise m3/d",
}


@common.with_options(series_options, common.file_options)
def leakage(
    context: typer.Context,
    date: Date = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print every column, as CSV.")] = False,
) -> None:
    """Rank a file's meters, each as a zone, by how far their night flow is above its best."""
    from app.core.time import date_of, day_number
    from app.formats.exports import writers
    from app.service.ingestion import files
    from app.service.leakage.losses import league_table_of

    zones = read_file(context.params, files.zones_of)
    flows_in = flow_unit(next(iter(zones.values())))
    day, table = league_table_of(zones, day_number(date.date()) if date else None, flows_in)
    if as_csv:
        typer.echo(writers.as_csv(table.drop(columns="trend")), nl=False)
    else:
        _show(table, f"Night flows in {flows_in}, from {date_of(day - 7)} to {date_of(day - 1)}")


def _show(league: "pd.DataFrame", title: str) -> None:
    import pandas as pd
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def shown(number: float, form: str | None = None) -> str:
        if pd.isna(number):
            return "-"
        return format(number, form or (",.0f" if abs(number) >= 100 else ".3g"))

    def right(heading: str) -> Column:
        return Column(heading.replace(" ", "\n"), justify="right")

    headings = [right(heading) for heading in (*SHOWN.values(), "daytime use", "week known")]
    table = Table(
        right("rank"), "zone", *headings, title=title, box=box.SIMPLE_HEAD, pad_edge=False
    )
    for row in league.to_dict("records"):
        table.add_row(
            shown(row["rank"], "d"),
            Text(row["zone"]),
            *(shown(row[name]) for name in SHOWN),
            shown(row["daytime_use_change"], "+z.0%"),
            shown(row["coverage"], ".0%"),
        )
    # As wide as it needs to be: a name or a number that was cut short would mislead.
    console = Console(highlight=False, width=sys.maxsize)
    console.print(table)
    console.print(
        "The excess is over the best night flow that a zone has held for four weeks.\n"
        "A leak leaves the daytime use as it was then; a season does not.\n"
        "The whole loss cannot be known without each zone's night use.",
        style="dim",
    )
