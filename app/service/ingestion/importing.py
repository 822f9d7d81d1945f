"""Loading a file, with an account of what each of its meters held."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from app.core.time import Instant
from app.formats.batch import Batch, Verdict
from app.service.catalog import meters
from app.service.catalog.schemas import MeterSettings
from app.service.ingestion.ingest import Receipt, ingest
from app.store.engine.database import Database
from app.store.readings import good_verdicts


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
        speak_ua = (self.settings[name].get("quality") == "ua" for name in batch.meters)
        best = np.array([good_verdicts(speaks_ua=ua)[-1] for ua in speak_ua])[batch.meter]
        usable = (batch.verdict >= Verdict.GOOD) & (batch.verdict <= best) & ~np.isnan(batch.value)
        order = np.argsort(batch.meter, kind="stable")
        places, starts, counts = np.unique(
            batch.meter[order], return_index=True, return_counts=True
        )
        columns = (
            counts,
            np.add.reduceat(usable[order], starts),
            np.add.reduceat(np.where(usable, batch.value, 0)[order], starts),
            np.minimum.reduceat(batch.time[order], starts),
            np.maximum.reduceat(batch.time[order], starts),
        )
        for place, *figures in zip(places, *(column.tolist() for column in columns), strict=True):
            name, tally = batch.meters[place], Tally(*figures)
            self.meters[name] = tally.joined(self.meters[name]) if name in self.meters else tally


def load(
    database: Database, batches: Iterable[Batch], declared: MeterSettings | None, *, dry_run: bool
) -> Summary:
    summary = Summary()
    describe = meters.check_declarable if dry_run else meters.declare
    known = {row.name: row.settings for row in meters.every(database)}
    stated = declared.model_dump() if declared else {}

    def noted() -> Iterator[Batch]:
        for batch in batches:
            if names := sorted(name for name in batch.meters if name not in summary.settings):
                if declared:
                    describe(database, names, declared)
                summary.settings |= {name: known.get(name) or stated for name in names}
            summary.note(batch)
            yield batch

    if dry_run:
        for batch in noted():
            summary.receipt.count(batch)
    else:
        summary.receipt = ingest(database, noted())
    return summary
