"""Loading a file, with an account of what each of its meters held."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from app.core.time import Instant
from app.formats.batch import Batch
from app.service.catalog import meters
from app.service.catalog.schemas import MeterSettings
from app.service.ingestion.ingest import Receipt, ingest
from app.store.engine.database import Database
from app.store.readings import is_good


class Tally(NamedTuple):
    readings: int
    usable: int
    total: float  # of the usable values
    first: Instant
    last: Instant

    def joined(self, other: "Tally") -> "Tally":
        return Tally(
            self.readings + other.readings,
            self.usable + other.usable,
            self.total + other.total,
            min(self.first, other.first),
            max(self.last, other.last),
        )


@dataclass
class Summary:
    receipt: Receipt = field(default_factory=Receipt)
    meters: dict[str, Tally] = field(default_factory=dict)
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)  # empty if it has none

    def note(self, batch: Batch) -> None:
        ua = np.array([self.settings[name].get("quality") == "ua" for name in batch.meters], bool)
        good = is_good(batch.verdict, ua[batch.meter])
        values = pd.Series(batch.value).where(good).groupby(batch.meter)
        times = pd.Series(batch.time).groupby(batch.meter)
        columns = [values.size(), values.count(), values.sum(), times.min(), times.max()]
        for place, *figures in pd.concat(columns, axis=1).itertuples(name=None):
            name, tally = batch.meters[place], Tally(*figures)
            self.meters[name] = tally.joined(self.meters[name]) if name in self.meters else tally


def load(
    database: Database, batches: Iterable[Batch], declared: MeterSettings | None, *, dry_run: bool
) -> Summary:
    summary = Summary()
    known = {meter.name: meter.settings for meter in meters.every(database)}
    stated = declared.model_dump() if declared else {}

    def noted() -> Iterator[Batch]:
        for batch in batches:
            if names := sorted(name for name in batch.meters if name not in summary.settings):
                if declared:
                    meters.declare(database, names, declared, dry_run=dry_run)
                summary.settings |= {name: known.get(name) or stated for name in names}
            summary.note(batch)
            yield batch

    if dry_run:
        for batch in noted():
            summary.receipt.count(batch)
    else:
        summary.receipt = ingest(database, noted())
    return summary
