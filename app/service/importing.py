"""Loading a file, with an account of what each of its meters held."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import pandas as pd

from app.demand.time import Instant
from app.formats.batch import Batch
from app.service import meters
from app.service.descriptions import MeterSettings
from app.service.ingest import Receipt, ingest
from app.store.database import Database


@dataclass
class Summary:
    receipt: Receipt = field(default_factory=Receipt)
    meters: dict[str, tuple[int, Instant, Instant]] = field(default_factory=dict)  # count, span

    def noting(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            spans = pd.Series(batch.time).groupby(batch.meter).agg(["size", "min", "max"])
            for place, count, first, last in spans.itertuples(name=None):
                name = batch.meters[place]
                before = self.meters.get(name, (0, first, last))
                self.meters[name] = (before[0] + count, min(before[1], first), max(before[2], last))
            yield batch


def load(
    database: Database, batches: Iterable[Batch], declared: MeterSettings | None, *, dry_run: bool
) -> Summary:
    summary = Summary()
    if dry_run:
        for batch in summary.noting(batches):
            summary.receipt.count(batch)
        return summary
    summary.receipt = ingest(database, _declaring(database, summary.noting(batches), declared))
    return summary


def _declaring(
    database: Database, batches: Iterable[Batch], declared: MeterSettings | None
) -> Iterator[Batch]:
    done: set[str] = set()
    for batch in batches:
        if declared:
            names = {batch.meters[place] for place in pd.unique(batch.meter)} - done
            meters.declare(database, sorted(names), declared)
            done |= names
        yield batch
