from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.keys import the_database
from app.cli.options import DateOrder, Decimal, Encoding, Kind, Stamp
from app.cli.progress import progress_bar, report_rejections
from app.errors import BadInput

if TYPE_CHECKING:
    from app.formats.batch import Batch, ReadOptions
    from app.service.importing import Summary


def import_files(
    files: Annotated[
        list[Path], typer.Argument(exists=True, dir_okay=False, help="CSV, TSV or xlsx.")
    ],
    timezone: Annotated[str | None, typer.Option(help="For times without an offset.")] = None,
    meter: Annotated[str | None, typer.Option(help="For a file with one column of values.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Read, and store nothing.")] = False,
    unit: Annotated[
        str | None, typer.Option(help="Declare the files' meters in this unit.")
    ] = None,
    kind: Kind = None,
    stamp: Stamp = None,
    encoding: Encoding = "utf-8",
    date_order: DateOrder = None,
    decimal: Decimal = None,
) -> None:
    """Store files of readings in the service's database. The service may be running."""
    from functools import partial

    from app import clock
    from app.formats.batch import ReadOptions
    from app.service import importing, meters
    from app.service.descriptions import MeterSettings, known_timezone

    timezone = timezone and known_timezone(timezone)
    if (kind or stamp) and not unit:
        raise BadInput("--kind and --stamp describe a meter, so they need its --unit too.")
    described = {"unit": unit, "kind": kind, "stamp": stamp, "timezone": timezone}
    declared = {name: value for name, value in described.items() if value}
    settings = MeterSettings.model_validate(declared) if unit else None

    database = the_database()
    timezones_of = partial(meters.timezones, database)
    options = ReadOptions(clock.now(), timezone, meter, encoding, date_order, decimal, timezones_of)
    typer.echo(f"Database: {database}" + " (a dry run: nothing is stored)" * dry_run)
    failed = False
    for file in files:
        try:
            with progress_bar(file.name) as progress:
                summary = importing.load(
                    database, _batches(file, options, progress), settings, dry_run=dry_run
                )
        except BadInput as error:
            typer.echo(f"{file}: {error}", err=True)
            failed = True
        else:
            _show(file, summary, timezone or "UTC")
            failed |= not summary.receipt.accepted
    raise typer.Exit(failed)


def _batches(
    file: Path, options: "ReadOptions", progress: Callable[[int, int], None]
) -> Iterator["Batch"]:
    from app.formats.readings import read_readings

    with file.open("rb") as source:
        for batch in read_readings(source, options):
            yield batch
            progress(source.tell(), file.stat().st_size)


def _show(file: Path, summary: "Summary", timezone: str) -> None:
    from app.demand.time import moment_of

    receipt = summary.receipt
    typer.echo(
        f"{file}: {receipt.accepted:,} readings, {receipt.replaced:,} replaced, "
        f"{receipt.rejected_count:,} rejected"
    )
    for name, (count, *span) in list(summary.meters.items())[:20]:
        first, last = (f"{moment_of(time, timezone):%Y-%m-%d %H:%M}" for time in span)
        typer.echo(f"  {name!r}: {count:,} from {first} to {last} ({timezone})")
    if len(summary.meters) > 20:
        typer.echo(f"  and {len(summary.meters) - 20:,} more meters")
    report_rejections(receipt.rejected_count, receipt.rejected)
