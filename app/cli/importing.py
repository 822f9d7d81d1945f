"""Loading files into the service's database, and undoing that."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli import common
from app.cli.common import METER_PANEL, READINGS
from app.core.errors import BadInput

if TYPE_CHECKING:
    from app.formats.batch import Batch, ReadOptions
    from app.service.ingestion.importing import ImportOptions, MeterSummary, Summary
    from app.store.engine.database import Database

SHOWN_METERS = 20


def _by_meter(help: str) -> Any:
    return typer.Option(metavar="[METER=]VALUE", help=help, rich_help_panel=METER_PANEL)


@common.with_options(common.file_options)
def import_files(
    context: typer.Context,
    files: Annotated[list[Path], READINGS],
    timezone: Annotated[str | None, typer.Option(help="For times without an offset.")] = None,
    meter: Annotated[str | None, typer.Option(help="For a file with one column of values.")] = None,
    prefix: Annotated[str, typer.Option(help="Put before each meter's name.")] = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Read, and store nothing.")] = False,
    overwrite: Annotated[
        bool, typer.Option("--replace", help="Let the files change stored values.")
    ] = False,
    unit: Annotated[list[str] | None, _by_meter("Of all meters, or of one: T1=m.")] = None,
    kind: Annotated[list[str] | None, _by_meter("flow, volume, totalizer or level.")] = None,
    stamp: Annotated[
        list[str] | None, _by_meter("A time marks its interval's start or end.")
    ] = None,
) -> None:
    """Store files of readings in the service's database. The service may be running.

    Of several files, one that does not name its meter lends it its own name.

    The exit status is 0 only if every file had readings and no row was rejected.
    """
    from functools import partial

    from app.service.catalog import meters
    from app.service.ingestion.history import StoredHistory
    from app.service.ingestion.importing import ImportOptions, described

    read = common.read_options(context.params)
    declared = described({"unit": unit, "kind": kind, "stamp": stamp}, read)
    options = ImportOptions(dry_run=dry_run, replace=overwrite, declared=declared)
    database = context.with_resource(common.database_to_try()) if dry_run else common.the_database()
    read = replace(
        read,
        timezones_of=partial(meters.timezones, database),
        units_of=partial(meters.units, database),
        units_given=declared,
        history=StoredHistory(database, set() if dry_run else None),
    )
    if dry_run:
        typer.echo("A dry run: nothing is stored.")
    failed, unseen = False, set(filter(None, declared))
    for file in files:
        try:
            summary, held_back = _import(database, file, read, options, several=len(files) > 1)
        except BadInput as error:
            typer.echo(f"{file}: {error}", err=True)
            failed = True
            continue
        _show(file, summary, read.timezone)
        if summary.receipt.replaced and not summary.import_id and not overwrite:
            refusal = f"{file}: nothing was stored. " if held_back else ""
            typer.echo(f"{refusal}To change stored values, add --replace.", err=True)
        failed |= held_back or summary.receipt.rejected_count > 0 or not summary.receipt.accepted
        unseen -= summary.meters.keys()
    if unseen and not failed:
        raise BadInput(f"No file holds a meter {min(unseen)!r}. Name it as it is printed above.")
    raise typer.Exit(failed)


def list_imports(
    meter: Annotated[str | None, typer.Option(help="Only those of this meter.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000)] = 50,
) -> None:
    """List the imports and the deletions of readings that can be undone, newest first."""
    from app.core.names import normal_name
    from app.core.time import moment_of
    from app.service.ingestion import undo

    found = undo.listed(common.the_database(), limit, meter and normal_name(meter))
    for one, meters in found:
        what = "a deletion" if one.kind == "deletion" else repr(one.file) if one.file else "a file"
        sender = f"key {one.key!r}" if one.key else "the command line"
        typer.echo(f"{one.id}: {what}, at {moment_of(one.created):%Y-%m-%d %H:%M} UTC, by {sender}")
        for name, count, replaced, *span in meters[:SHOWN_METERS]:
            changed = f", {replaced:,} replaced" if replaced else ""
            typer.echo(f"  {name!r}: {count:,} {_period(span, 'UTC')}{changed}")
        _show_rest(len(meters))
    if not found:
        typer.echo(f"Nothing was imported or deleted in the last {undo.KEPT_DAYS} days.")


def undo_import(
    id: Annotated[int, typer.Argument(min=1, max=2**31 - 1, help="From `diurnal imports`.")],
) -> None:
    """Undo an import or a deletion. What was written since stays."""
    from app.service.ingestion import undo

    undone = undo.undo(common.the_database(), id)
    typer.echo(
        f"Undone: {undone.removed:,} readings removed, {undone.restored:,} restored, "
        f"{undone.kept:,} left as they were written since."
    )


def _import(
    database: "Database", file: Path, read: "ReadOptions", options: "ImportOptions", several: bool
) -> tuple["Summary", bool]:
    """The file's summary, and whether it was held back because it would replace values."""
    from app.formats.tables.files import Unnamed
    from app.service.ingestion import importing
    from app.service.ingestion.ingest import WouldReplace

    try:
        with common.progress_bar(file.name) as progress:
            batches = _batches(file, read, progress)
            return importing.load(database, batches, replace(options, file=file.name)), False
    except Unnamed:
        if not several:
            raise
        return _import(database, file, replace(read, meter=file.stem), options, several)
    except WouldReplace:
        return _import(database, file, read, replace(options, dry_run=True), several)[0], True


def _batches(
    file: Path, options: "ReadOptions", progress: Callable[[int, int], None]
) -> Iterator["Batch"]:
    from app.formats.readings import read_readings

    with file.open("rb") as source:
        for batch in read_readings(source, options):
            yield batch
            progress(source.tell(), file.stat().st_size)


def _show(file: Path, summary: "Summary", timezone: str | None) -> None:
    receipt, stored = summary.receipt, summary.import_id is not None
    verb = "replaced" if stored else "would be replaced"
    replaced = f", {receipt.replaced:,} {verb}" if receipt.replaced else ""
    typer.echo(f"{file}: {receipt.accepted:,} readings{replaced}")
    for line in common.account_lines(receipt.account):
        typer.echo(f"  {line}")
    for name, meter in list(summary.meters.items())[:SHOWN_METERS]:
        typer.echo(f"  {name!r}: {', '.join(_facts(meter, timezone, verb))}")
    _show_rest(len(summary.meters))
    if summary.meters and not any(meter.zones for meter in summary.meters.values()):
        typer.echo("  No zone uses these meters yet: name them in a zone's `meters`.")
    if stored:
        typer.echo(f"  To undo it: diurnal undo {summary.import_id}")
    common.report_rejections(str(file), receipt.rejected_count, receipt.rejected)


def _facts(meter: "MeterSummary", timezone: str | None, replaced: str) -> Iterator[str]:
    clock = timezone or meter.settings.get("timezone") or "UTC"
    yield f"{meter.count:,} {_period([meter.first, meter.last], clock)}"
    if meter.mean is not None:
        yield f"mean {meter.mean:.6g} {meter.settings.get('unit', '')}".rstrip()
    if meter.settings.get("kind", "flow") != "flow":
        yield f"a {meter.settings['kind']}"
    if meter.usable < meter.count:
        yield f"{meter.count - meter.usable:,} of bad quality or with no value"
    if meter.replaced:
        yield f"{meter.replaced:,} {replaced}"
    if meter.zones:
        yield f"feeds {' and '.join(map(repr, meter.zones))}"


def _period(span: list[int], timezone: str) -> str:
    from app.core.time import moment_of

    first, last = (f"{moment_of(time, timezone):%Y-%m-%d %H:%M}" for time in span)
    return f"from {first} to {last} ({timezone})"


def _show_rest(meters: int) -> None:
    if meters > SHOWN_METERS:
        typer.echo(f"  and {meters - SHOWN_METERS:,} more meters")
