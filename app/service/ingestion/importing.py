"""Loading a file, or previewing it, with an account of what each of its meters held."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from app.core.errors import BadInput
from app.core.names import normal_name
from app.core.time import ALWAYS, Instant
from app.core.units import conversion, kinds_of
from app.formats.batch import Batch, Question, ReadOptions
from app.service.catalog import meters
from app.service.catalog.schemas import MeterSettings
from app.service.ingestion import ingest, undo
from app.service.ingestion.ingest import Receipt, WouldReplace
from app.store.engine.database import Database
from app.store.ingestion import imports
from app.store.ingestion.readings import is_good

CHARTED_METERS, CHART_POINTS = 30, 200


@dataclass(frozen=True)
class ImportOptions:
    key: str | None = None  # the names of the sender's key and of the file, for the list of imports
    file: str | None = None
    dry_run: bool = False
    replace: bool = True
    chart: bool = False
    only: set[str] | None = None  # the meters that the key is limited to
    # What the file's meters measure, by name. None stands for all the others.
    declared: Mapping[str | None, MeterSettings] = field(default_factory=dict)


@dataclass
class MeterSummary:
    settings: dict[str, Any]  # empty if it has none
    stated_unit: str | None = None
    count: int = 0
    usable: int = 0
    total: float = 0  # of the usable values
    replaced: int = 0
    first: Instant = ALWAYS[1]
    last: Instant = ALWAYS[0]
    zones: list[str] = field(default_factory=list)
    chart: np.ndarray | None = None  # rows of a time and a value, oldest first

    @property
    def mean(self) -> float | None:
        return self.total / self.usable if self.usable else None


@dataclass
class Summary:
    receipt: Receipt = field(default_factory=Receipt)
    meters: dict[str, MeterSummary] = field(default_factory=dict)
    import_id: int | None = None  # None if nothing was stored


def described(
    given: dict[str, list[str] | None], read: ReadOptions
) -> dict[str | None, MeterSettings]:
    """ImportOptions.declared, from each setting's texts, which are VALUE or METER=VALUE."""
    fields_of: dict[str | None, dict[str, str]] = {}
    for setting, values in given.items():
        for text in values or ():
            column, _, value = text.rpartition("=")
            name = normal_name(read.prefix + column.removeprefix(read.prefix)) if column else None
            fields_of.setdefault(name, {})[setting] = value
    declared = {}
    for name, own in fields_of.items():
        fields = fields_of.get(None, {}) | own
        if "unit" in fields:
            kinds = kinds_of(fields["unit"])
            if len(kinds) == 1 and "kind" not in own:
                [fields["kind"]] = kinds
            declared[name] = MeterSettings.model_validate(fields | {"timezone": read.timezone})
        elif name or not given["unit"]:
            raise BadInput(
                "A meter's kind or stamp needs its unit too: add --unit (unit= in a request)."
            )
    return declared


def load(database: Database, batches: Iterable[Batch], options: ImportOptions) -> Summary:
    """A file that is refused part of the way through is undone."""
    summary = Summary()
    try:
        for batch in batches:
            _load_batch(database, ingest.limited(batch, options.only), options, summary)
        declared = _declarations(summary, summary.meters, options)
        if summary.import_id:
            meters.declare(database, declared, summary.import_id)
    except (BadInput, WouldReplace):
        if summary.import_id:
            undo.roll_back(database, summary.import_id, summary.meters)
        raise
    zones = meters.zones_of(database, summary.meters)
    for name, meter in summary.meters.items():
        meter.zones = zones.get(name, [])
        meter.stated_unit = summary.receipt.account.stated_units.get(name)
        if name in declared and not meter.settings:
            meter.settings = declared[name].model_dump(mode="json")
    return summary


def _load_batch(database: Database, batch: Batch, options: ImportOptions, summary: Summary) -> None:
    summary.receipt.count(batch)
    fresh = [name for name in batch.meters if name not in summary.meters]
    known = meters.settings_of(database, fresh)
    for name in fresh:
        charted = options.chart and len(summary.meters) < CHARTED_METERS
        chart = np.empty((0, 2)) if charted else None
        summary.meters[name] = MeterSummary(known.get(name, {}), chart=chart)
    _declarations(summary, fresh, options)  # to refuse a clash before anything is written

    if options.dry_run:
        replaced = ingest.would_replace(database, batch)
    else:
        if len(batch.time) and not summary.import_id:
            with database.write() as connection:
                summary.import_id = imports.add(connection, "file", options.key, options.file)
        replaced = ingest.store(database, batch, summary.import_id, replace=options.replace)
    summary.receipt.replaced += int(replaced.sum())
    _tally([summary.meters[name] for name in batch.meters], batch, replaced)


def _declarations(
    summary: Summary, names: Iterable[str], options: ImportOptions
) -> dict[str, MeterSettings]:
    """What the user or the file says of these meters. It must agree with what is stored."""
    declared = {}
    for name in names:
        stored, stated = (
            summary.meters[name].settings,
            summary.receipt.account.stated_units.get(name),
        )
        settings = options.declared.get(name) or options.declared.get(None)
        said = settings.model_fields_set if settings else ()
        if stated and settings and conversion(stated, settings.unit):
            # The values have been converted to the stored unit, if there is one.
            settings = settings.model_copy(update={"unit": stored.get("unit", stated)})
        elif stated and name in options.declared:
            raise BadInput(
                f"The file gives {name!r} in {stated}, not {options.declared[name].unit}."
            )
        elif stated:
            settings = None if stored else meters.measuring(stated)
        has_stamp = not stated or kinds_of(stated)  # a pressure has no settings
        if summary.receipt.account.stamp and has_stamp and "stamp" not in said:
            settings = _stamped_at_end(name, stored, settings)
        if settings:
            meters.check_agrees(name, stored, settings)
            declared[name] = settings
    return declared


def _stamped_at_end(
    name: str, stored: dict[str, Any], settings: MeterSettings | None
) -> MeterSettings | None:
    """The settings for a meter whose file says that its times end their intervals."""
    doubt = "The header says that the times end their intervals"
    if not (stored or settings):
        raise Question(f"{doubt}. To store that, {name!r} needs a unit. Which is it?", "unit")
    if stored.get("stamp") == "start" and stored["kind"] in ("flow", "volume"):
        raise BadInput(
            f"{doubt}, but {name!r} has the stamp start. Give the meter the stamp end, on the page "
            "of meters or with PUT /v1/meters/{meter}, or head the column 'time'."
        )
    return settings if stored or not settings else settings.model_copy(update={"stamp": "end"})


def _tally(summaries: list[MeterSummary], batch: Batch, replaced: np.ndarray) -> None:
    ua = np.array([meter.settings.get("quality") == "ua" for meter in summaries], bool)
    good = is_good(batch.verdict, ua[batch.meter]) & ~np.isnan(batch.value)
    order = batch.meter.argsort()
    starts = np.flatnonzero(np.diff(batch.meter[order], prepend=-1))
    figures = (
        np.bincount(batch.meter),
        np.bincount(batch.meter[good], minlength=len(summaries)),
        np.bincount(batch.meter[good], batch.value[good], len(summaries)),
        replaced,
        np.minimum.reduceat(batch.time[order], starts),
        np.maximum.reduceat(batch.time[order], starts),
    )
    by_meter = zip(*(figure.tolist() for figure in figures), strict=True)
    for place, (count, usable, total, changed, first, last) in enumerate(by_meter):
        meter = summaries[place]
        meter.count += count
        meter.usable += usable
        meter.total += total
        meter.replaced += changed
        meter.first, meter.last = min(meter.first, first), max(meter.last, last)
        if meter.chart is not None:
            rows = good & (batch.meter == place)
            points = np.column_stack([batch.time[rows], batch.value[rows]])
            meter.chart = _thinned(np.vstack([meter.chart, points]))


def _thinned(points: np.ndarray) -> np.ndarray:
    """Min-max decimation: the lowest and the highest of each equal part of the period, by time."""
    if len(points) > CHART_POINTS:
        values = pd.Series(points[:, 1]).groupby(
            pd.cut(points[:, 0], CHART_POINTS // 2, labels=False)
        )
        points = points[np.union1d(values.idxmin(), values.idxmax())]
    return points[points[:, 0].argsort()]
