"""The overview: a page of the zones that a key sees with their alerts, and the zones' counts."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from app.core.time import Instant
from app.service.alerting.overview import checked_since
from app.service.catalog.keys import Key
from app.service.supply import reservoirs
from app.store.alerting import alerts, overview
from app.store.alerting.alerts import StoredAlert
from app.store.alerting.overview import Counts, ListedZone, Scope, Selection
from app.store.engine.database import Database

MOST_UNSEEN = 10  # of a zone's ended alerts


class Page(NamedTuple):
    zones: list[tuple[ListedZone, list[StoredAlert]]]  # with those that stand, or ended unseen
    total: int  # on all pages
    checked_since: Instant


def page(
    database: Database, key: Key, chosen: Sequence[str], selection: Selection, now: Instant
) -> Page:
    """`chosen` are names that the key sees. Without any, it is of all that it sees."""
    scope, by_zone = _scope(database, key, chosen, now), defaultdict(list)
    with database.read() as connection:
        zones, total = overview.page(connection, scope, selection)
        ids = [zone.id for zone in zones]
        for alert in alerts.unsettled(connection, ids, MOST_UNSEEN, scope.reservoirs):
            by_zone[alert.zone_id].append(alert)
    return Page([(zone, by_zone[zone.id]) for zone in zones], total, scope.checked_since)


def counts(database: Database, key: Key, chosen: Sequence[str], now: Instant) -> Counts:
    scope = _scope(database, key, chosen, now)
    with database.read() as connection:
        return overview.counts(connection, scope)


def _scope(database: Database, key: Key, chosen: Sequence[str], now: Instant) -> Scope:
    with database.read() as connection:
        since = checked_since(connection, now)
    return Scope(chosen or key.zones, reservoirs.limit_of(database, key), now, since)
