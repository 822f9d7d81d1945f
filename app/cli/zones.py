"""Zones and their meters, to and from one spreadsheet."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.common import Encoding, database_to_try, the_database

if TYPE_CHECKING:
    from app.service.catalog.zone_preview import MeterChange, ZoneChange

commands = typer.Typer(help="Set up zones and meters from one spreadsheet.", no_args_is_help=True)


@commands.command()
def export(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="Ending in .xlsx or .csv.")],
    group: Annotated[str | None, typer.Option(help="Only the zones of this group.")] = None,
) -> None:
    """Write a row for each meter of each zone. Without zones, it is a template to fill in."""
    from app.formats.exports.writers import as_csv, as_xlsx
    from app.service.catalog import zone_table, zones

    if (suffix := file.suffix.lower()) not in (".csv", ".xlsx"):
        raise typer.BadParameter("Name a file that ends in .xlsx or .csv.")
    database = the_database()
    names = zones.in_group(database, group) if group else [z.name for z in zones.every(database)]
    table = zone_table.export(database, names)
    file.write_bytes(as_xlsx(table, "zones") if suffix == ".xlsx" else as_csv(table))
    typer.echo(f"Zones written to {file}: {len(names):,}")


@commands.command()
def apply(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="CSV, TSV or xlsx.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what would change.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Apply it in spite of warnings.")] = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Create and change the file's zones, all or none. Other zones stay as they are."""
    from app.core.errors import BadInput
    from app.formats.tables.zone_table import read_zone_table
    from app.service.catalog import zone_preview, zone_table, zones

    with file.open("rb") as source:
        rows, ignored = read_zone_table(source, encoding)
    database = context.with_resource(database_to_try()) if dry_run else the_database()
    setup = zone_table.setup_from(database, rows)
    preview = zone_preview.preview(database, setup)
    for zone in preview.zones:
        _show(f"zone {zone.zone}", zone)
    for meter in preview.meters:
        _show(f"meter {meter.meter}", meter)
    if ignored:
        typer.echo(f"Ignored columns: {', '.join(ignored)}")
    actions = Counter(zone.action for zone in preview.zones)
    new, changed, same = actions["create"], actions["change"], actions["none"]
    typer.echo(f"Zones: {new:,} new, {changed:,} changed, {same:,} as they were.")
    if dry_run:
        typer.echo("Nothing was stored.")
    elif not yes and any(one.warnings for changes in preview for one in changes):
        raise BadInput(
            "Nothing was stored, because of the warnings. --yes applies it all the same."
        )
    else:
        zones.apply(database, setup)


def _show(subject: str, change: "ZoneChange | MeterChange") -> None:
    if change.action == "none":
        return
    typer.echo(f"{change.action} {subject}")
    for field, old, new in change.changes:
        before = "" if change.action == "create" else f"{_spelled(old)} -> "
        typer.echo(f"  {field}: {before}{_spelled(new)}")
    for warning in change.warnings:
        typer.echo(f"  Warning: {warning}")


def _spelled(value: object) -> str:
    if isinstance(value, dict):
        parts = (f"{key} {_spelled(part)}" for key, part in value.items() if part is not None)
        return f"({', '.join(parts)})"
    if isinstance(value, list):
        return ", ".join(value) or "none"
    return "none" if value is None else f"{value:.8g}" if isinstance(value, float) else str(value)
