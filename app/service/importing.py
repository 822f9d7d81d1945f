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
    summary, done = Summary(), set[str]()
    describe = meters.check_declarable if dry_run else meters.declare

    def described() -> Iterator[Batch]:
        for batch in summary.noting(batches):
            if declared and (names := set(batch.meters) - done):
                describe(database, sorted(names), declared)
                done.update(names)
            yield batch

    if dry_run:
        for batch in described():
            summary.receipt.count(batch)
    else:
        summary.receipt = ingest(database, described())
    return summary
