"""Reservoirs: describing, finding and deleting them, and who may see them."""

from collections.abc import Iterator
from dataclasses import dataclass

from app.core.errors import BadInput, NotFound, NotReady
from app.service.catalog import meters, zones
from app.service.catalog.keys import Key
from app.service.catalog.schemas import MeterSettings
from app.service.supply.schemas import ReservoirSettings
from app.store import supply
from app.store.catalog import meters as stored_meters
from app.store.catalog import zones as stored_zones
from app.store.engine.database import Connection, Database
from app.store.engine.locks import one_at_a_time

MAX_LINKED = 30  # reservoirs that draw from one, directly or not: its plan needs all of theirs


@dataclass(frozen=True)
class Site:
    """A reservoir as it is described, with those that draw from it."""

    id: int
    name: str
    settings: ReservoirSettings
    fed: tuple["Site", ...]

    def with_all_fed(self) -> Iterator["Site"]:
        yield self
        for site in self.fed:
            yield from site.with_all_fed()

    @property
    def served_zones(self) -> list[str]:
        """Its own, and then those of the reservoirs that it feeds."""
        return [zone for site in self.with_all_fed() for zone in site.settings.zones]

    def is_seen_by(self, key: Key) -> bool:
        """Its plan shows the demand of every zone that it serves."""
        served = self.served_zones
        return all(map(key.sees, served)) if served else key.zones is None


def by_name(connection: Connection) -> dict[str, Site]:
    stored = supply.reservoirs.every(connection)
    fed: dict[str | None, list[supply.Described]] = {}
    for one in stored:
        fed.setdefault(one.settings["source"], []).append(one)

    def site(one: supply.Described) -> Site:
        its_fed = tuple(map(site, fed.get(one.name, ())))
        return Site(one.id, one.name, ReservoirSettings(**one.settings), its_fed)

    sites = (each for head in fed.get(None, ()) for each in site(head).with_all_fed())
    return {each.name: each for each in sorted(sites, key=lambda each: each.name)}


def every(database: Database) -> list[Site]:
    with database.read() as connection:
        return list(by_name(connection).values())


def get(database: Database, name: str) -> Site:
    with database.read() as connection:
        return _find(by_name(connection), name)


def seen_by(database: Database, key: Key) -> list[Site]:
    return [site for site in every(database) if site.is_seen_by(key)]


def limit_of(database: Database, key: Key) -> list[str] | None:
    """The names of the reservoirs that a key is limited to, if it is."""
    return None if key.zones is None else [site.name for site in seen_by(database, key)]


def meters_seen_by(database: Database, key: Key) -> set[str]:
    return {meter for site in seen_by(database, key) for meter in site.settings.meters}


def using_meter(connection: Connection, meter: str) -> list[str]:
    return [name for name, site in by_name(connection).items() if meter in site.settings.meters]


def put(database: Database, name: str, settings: ReservoirSettings) -> bool:
    """Create or replace the reservoir, and say whether it is new."""
    with database.read() as connection:
        _check(connection, name, settings)  # before any meter is made for it
    with meters.locked(database, settings.meters) as (connection, _):
        one_at_a_time(connection)  # or two changes could close a circle between them
        _check(connection, name, settings)
        is_new = name not in by_name(connection)
        _adopt_meters(connection, settings)
        supply.reservoirs.save(connection, name, settings.model_dump(mode="json"))
        supply.note_checked(connection, name, None)
        return is_new


def delete(database: Database, name: str) -> None:
    with database.write() as connection:
        one_at_a_time(connection)
        if fed := ", ".join(site.name for site in _find(by_name(connection), name).fed):
            raise NotReady(f"Reservoir {name!r} is the source of {fed}. Change that first.")
        supply.reservoirs.delete(connection, name)


def _find(known: dict[str, Site], name: str) -> Site:
    if name not in known:
        raise NotFound(f"There is no reservoir {name!r}. PUT /v1/reservoirs/{{id}} makes one.")
    return known[name]


def _check(connection: Connection, name: str, settings: ReservoirSettings) -> None:
    _check_source(by_name(connection), name, settings.source)
    if settings.tariff not in (None, *(one.name for one in supply.tariffs.every(connection))):
        raise BadInput(f"There is no tariff {settings.tariff!r}. PUT /v1/tariffs/{{id}} makes one.")
    for zone in settings.zones:
        if not stored_zones.named(connection, zone):
            raise BadInput(f"There is no zone {zone!r}. PUT /v1/zones/{{zone}} makes one.")
    for meter in stored_meters.named(connection, settings.meters):
        if fault := wrong_kind(settings, meter):
            raise BadInput(fault)


def _check_source(known: dict[str, Site], name: str, source: str | None) -> None:
    chain = [name]
    while source is not None:
        chain.append(source)
        if source == name:
            raise BadInput(f"That would be a circle: {' draws from '.join(map(repr, chain))}.")
        if source not in known:
            raise BadInput(f"There is no reservoir {source!r} to draw from. Describe it first.")
        source = known[source].settings.source
    ends = (known[end] for end in (name, chain[-1]) if end in known)
    linked = {name, *(site.name for end in ends for site in end.with_all_fed())}
    if len(linked) > 1 + MAX_LINKED:
        raise BadInput(f"At most {MAX_LINKED} reservoirs may draw from {chain[-1]!r}.")


def wrong_kind(settings: ReservoirSettings, meter: stored_meters.StoredMeter) -> str | None:
    kind, is_gauge = meter.settings.get("kind"), meter.name == settings.level_meter
    if kind is None or (kind == "level") == is_gauge:
        return None
    return (
        f"Meter {meter.name!r} measures a {kind}, so it cannot give a reservoir's "
        f"{'level' if is_gauge else 'inflow'}. Name another, or correct its kind."
    )


def _adopt_meters(connection: Connection, settings: ReservoirSettings) -> None:
    """Meters that are not yet described are a level in m, and a flow in the reservoir's unit."""
    timezone = settings.timezone or zones.find(connection, settings.zones[0]).settings.timezone
    level, flow = MeterSettings(unit="m", kind="level"), MeterSettings(unit=settings.unit)
    for meter in stored_meters.named(connection, settings.meters):
        default = level if meter.name == settings.level_meter else flow
        described = meter.settings or default.model_dump(mode="json")
        described = described | {"timezone": described["timezone"] or timezone}
        if described != meter.settings:
            stored_meters.revise(connection, meter.id, settings=described, declared=True)
