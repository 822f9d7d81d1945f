from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli import common
from app.cli.common import KIND, READINGS, DateOrder, Decimal, Encoding, Stamp
from app.core.errors import BadInput

if TYPE_CHECKING:
    from app.formats.batch import Batch, ReadOptions
    from app.service.ingestion.importing import Summary

SHOWN_METERS = 20


def import_files(
    files: Annotated[list[Path], READINGS],
    timezone: Annotated[str | None, typer.Option(help="For times without an offset.")] = None,
    meter: Annotated[str | None, typer.Option(help="For a file with one column of values.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Read, and store nothing.")] = False,
    unit: Annotated[
        str | None, typer.Option(help="Declare the files' meters in this unit.")
    ] = None,
    kind: Annotated[Literal["flow", "volume", "totalizer", "level"] | None, KIND] = None,
    stamp: Stamp = None,
    encoding: Encoding = "utf-8",
    date_order: DateOrder = None,
    decimal: Decimal = None,
) -> None:
    """Store files of readings in the service's database. The service may be running.

    The exit status is 0 only if every file had readings and no row was rejected.
    """
    from functools import partial

    from app import clock
    from app.core.time import known_timezone
    from app.formats.batch import ReadOptions
    from app.service.catalog import meters
    from app.service.catalog.schemas import MeterSettings
    from app.service.ingestion import importing

    timezone = timezone and known_timezone(timezone)
    if (kind or stamp) and not unit:
        raise BadInput("--kind and --stamp describe a meter, so they need its --unit too.")
    described = {"unit": unit, "kind": kind, "stamp": stamp, "timezone": timezone}
    declared = {name: value for name, value in described.items() if value}
    settings = MeterSettings.model_validate(declared) if unit else None

    database = common.the_database()
    timezones_of = partial(meters.timezones, database)
    options = ReadOptions(clock.now(), timezone, meter, encoding, date_order, decimal, timezones_of)
    if dry_run:
        typer.echo("A dry run: nothing is stored.")
    failed = False
    for file in files:
        try:
            with common.progress_bar(file.name) as progress:
                summary = importing.load(
                    database, _batches(file, options, progress), settings, dry_run=dry_run
                )
        except BadInput as error:
            typer.echo(f"{file}: {error}", err=True)
            failed = True
            continue
        _show(file, summary, timezone)
        if summary.meters and meters.in_zones(database).isdisjoint(summary.meters):
            typer.echo("  No zone uses these meters yet: name them in a zone's `meters`.")
        receipt = summary.receipt
        common.report_rejections(str(file), receipt.rejected_count, receipt.rejected)
        failed |= receipt.rejected_count > 0 or not receipt.accepted
    raise typer.Exit(failed)


def _batches(
    file: Path, options: "ReadOptions", progress: Callable[[int, int], None]
) -> Iterator["Batch"]:
    from app.formats.readings import read_readings

    with file.open("rb") as source:
        for batch in read_readings(source, options):
            yield batch
            progress(source.tell(), file.stat().st_size)


def _show(file: Path, summary: "Summary", timezone: str | None) -> None:
    from app.core.time import moment_of

    receipt = summary.receipt
    replaced = f", {receipt.replaced:,} replaced" if receipt.replaced else ""
    typer.echo(f"{file}: {receipt.accepted:,} readings{replaced}")
    for name, (count, usable, total, *span) in list(summary.meters.items())[:SHOWN_METERS]:
        settings = summary.settings[name]
        clock = timezone or settings.get("timezone") or "UTC"
        first, last = (f"{moment_of(time, clock):%Y-%m-%d %H:%M}" for time in span)
        facts = [f"{count:,} from {first} to {last} ({clock})"]
        if usable:
            facts.append(f"mean {total / usable:.6g} {settings.get('unit', '')}".rstrip())
        if usable < count:
            facts.append(f"{count - usable:,} of bad quality or with no value")
        typer.echo(f"  {name!r}: {', '.join(facts)}")
    if len(summary.meters) > SHOWN_METERS:
        typer.echo(f"  and {len(summary.meters) - SHOWN_METERS:,} more meters")
