"""Forecasts and backtests of one file. They need no server and store nothing."""

import json
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer

from app.cli import common
from app.cli.common import METER_PANEL, READINGS

if TYPE_CHECKING:
    from app.metering.zone_data import ZoneData
    from app.service.ingestion.ingest import Receipt

T = TypeVar("T")

DATE = ["%Y-%m-%d"]


def series_options(
    file: Annotated[Path, READINGS],
    timezone: Annotated[str, typer.Option(help="The zone's, such as Europe/Rome.")],
    unit: Annotated[str, typer.Option(help="Of the readings, such as L/s or m3/h.")],
    # Not "level": a tank's level alone is no demand.
    kind: Annotated[
        Literal["flow", "volume", "totalizer"] | None,
        typer.Option(help="By default a flow.", rich_help_panel=METER_PANEL),
    ] = None,
    stamp: Annotated[
        Literal["start", "end"] | None,
        typer.Option(help="Which end of its interval a time marks.", rich_help_panel=METER_PANEL),
    ] = None,
) -> None:
    """A file, and what its readings are."""


def _zone_options(
    country: Annotated[str | None, typer.Option(help="For public holidays, such as IT.")] = None,
    subdivision: Annotated[str | None, typer.Option(help="A region of the country.")] = None,
    meter: Annotated[str | None, typer.Option(help="Which one, if the file holds several.")] = None,
) -> None:
    """The one zone that is forecast."""


@common.with_options(series_options, _zone_options, common.file_options)
def forecast(
    context: typer.Context,
    method: Literal["default", "classic"] = "default",
) -> None:
    """Print the week after a file's last reading, as CSV. Volumes give flows in m3/h."""
    from app.core.time import moment_of
    from app.forecasting import forecast, training
    from app.formats.exports import tables, writers
    from app.metering import zone

    data = _zone_data(context.params)
    newest, start, timezone = zone.newest(data), zone.latest(data), data.calendar.timezone
    assert newest and start  # the file has a usable reading
    trained = training.train(data, start, method=method)
    past = forecast.usable_past(data, newest, start)
    if start - past.newest_reading > forecast.STALE_AFTER:
        since = moment_of(past.newest_reading, timezone).date()
        typer.echo(f"The forecast is stale: the meter is stuck or at zero since {since}.", err=True)
    if not trained.passed_validation:
        typer.echo(f"The model failed validation. {trained.report['reason']}", err=True)
    week = forecast.forecast(trained.model, past.data, start, past.demand)
    table = tables.forecast_table(week.times, week.sums.slots, timezone, flow_unit(data), "5")
    typer.echo(writers.as_csv(table[["time", "flow", "p10", "p90", "p50"]]), nl=False)


@common.with_options(series_options, _zone_options, common.file_options)
def backtest(
    context: typer.Context,
    origins: Annotated[int, typer.Option(help="How many past weeks to forecast.")] = 8,
    start: Annotated[
        datetime | None, typer.Option(formats=DATE, help="The day of the first forecast.")
    ] = None,
    end: Annotated[
        datetime | None, typer.Option(formats=DATE, help="The first day that is not scored.")
    ] = None,
    forecasts: Annotated[
        typer.FileBinaryWrite | None, typer.Option(help="Write the forecasts to this CSV file.")
    ] = None,
    weather: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A file of the weather.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Forecast a file's past weeks as if live, and compare the methods' errors."""
    from app.core.time import midnight
    from app.forecasting.evaluation.backtest import backtest
    from app.formats.exports import backtests, writers

    data = _zone_data(context.params)
    timezone, method = data.calendar.timezone, "default" if forecasts else None
    first, last = (midnight(day.date(), timezone) if day else None for day in (start, end))
    with common.progress_bar("Backtesting") as progress:
        result = backtest(
            data, origins=origins, start=first, end=last, forecasts_of=method, progress=progress
        )
    if forecasts:
        table = backtests.backtest_table(result.pop("forecasts"), timezone, flow_unit(data))
        forecasts.write(writers.as_csv(table))
    if as_json:
        typer.echo(json.dumps(result, indent=2))
    else:
        _show(result)


def flow_unit(data: "ZoneData") -> str:
    meter = data.meter_series[0].meter
    return meter.unit if meter.kind == "flow" else "m3/h"


def read_file(given: dict[str, Any], read: Callable[..., tuple[T, "Receipt"]]) -> T:
    """What `read` makes of a command's file. Whatever was left out is reported."""
    from app.service.catalog.schemas import MeterSettings, ZoneSettings

    def among(*names: str) -> dict[str, Any]:
        return {name: given[name] for name in names if given.get(name) is not None}

    zone = ZoneSettings(**among("timezone", "country", "subdivision"), unit="m3/h")
    meter = MeterSettings(**among("unit", "kind", "stamp"))
    with Path(given["file"]).open("rb") as source:
        found, receipt = read(source, common.read_options(given), meter, zone.calendar())
    if receipt.account.ignored or receipt.account.unknown_qualities:
        for line in common.account_lines(receipt.account):
            typer.echo(f"{given['file']}: {line}", err=True)
    common.report_rejections(given["file"], receipt.rejected_count, receipt.rejected)
    return found


def _zone_data(given: dict[str, Any]) -> "ZoneData":
    from dataclasses import replace

    from app.service.ingestion import files

    data, options = read_file(given, files.zone_data_of), common.read_options(given)
    if not given.get("weather"):
        return data
    options = replace(options, time_columns=(), time_format=None, skip_rows=0)
    with Path(given["weather"]).open("rb") as source:
        weather, rejected = files.weather_of(source, options)
    common.report_rejections(given["weather"], len(rejected), rejected)
    return replace(data, weather=weather)


def _show(result: dict[str, Any]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    def shown(number: float | None) -> str:
        return "-" if number is None else f"{number:.2f}"

    heads = {
        "hour": "hour",
        "day": "day",
        "week": "week",
        "coverage": "in band",
        "within_8_percent": "within 8%",
    }
    origins = result["origins"]
    title = f"Per cent, over {len(origins)} weeks from {origins[0][:10]}"
    table = Table(
        "method", *(Column(head, justify="right") for head in heads.values()), title=title
    )
    for row in result["methods"]:
        table.add_row(row["method"], *(shown(row[name]) for name in heads))
    console, found = Console(highlight=False), result["correlations"]
    console.print(table)
    console.print(f"Daily demand and maximum temperature (Pearson): {shown(found['temperature'])}")
    console.print(f"Daily demand and days off (Spearman): {shown(found['days_off'])}")
    console.print(*result["notes"], style="dim")
