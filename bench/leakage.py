"""The league table and the volumes of a fleet, with two years of each zone."""

from collections.abc import Iterator

from app.core.time import DAY
from app.service.catalog import zones
from app.service.catalog.schemas import ZoneSettings
from app.service.leakage import figures
from app.store.leakage import figures as stored_figures
from bench.rig import Figure, Rig, Wire, race, seconds, serving, storage
from tests.support import ZONE, ok, post

DAYS = 730
CALLS = {
    "the league table": "/v1/leakage",
    "the league table as xlsx": "/v1/leakage?format=xlsx",
    "a year's volumes by month": "/v1/volumes?step=month",
}


def leakage(kind: str, seed: int, count: int) -> Iterator[Figure]:
    with storage(kind) as (url, folder), serving(url, folder, seed) as rig:
        ok(rig.api.put("/v1/zones/zone0", json=ZONE))
        times, values = rig.history(DAYS, ago=2 * DAY)
        post(rig.api, "zone0", times, values)
        read = Wire(rig.api, rig.key("read"))
        first = seconds(read, "/v1/leakage")
        listing = seconds(read, "/v1/readings?meter=zone0&limit=1000000")
        yield Figure("a zone's daily figures, from nothing", first, "its readings as sent", listing)

        _copy_figures(rig, count)
        read = Wire(rig.api, rig.key("read"))  # the server has closed the idle one
        took = race(5, *(lambda _, path=path: read(path) for path in CALLS.values()))
        for (name, path), ours in zip(CALLS.items(), took, strict=True):
            goal = 1 if path == "/v1/leakage" else None
            yield Figure(f"{count:,} zones: {name}", ours, "a second", 1, goal)


def _copy_figures(rig: Rig, count: int) -> None:
    """Without their readings, which these calls do not touch while the figures are current."""
    for number in range(1, count):
        zones.put(rig.database, f"zone{number}", ZoneSettings(**ZONE))
    every, first = zones.every(rig.database), zones.get(rig.database, "zone0").id
    figures.update(rig.database, every)
    with rig.database.write() as connection:
        sources = stored_figures.sources(connection, [zone.id for zone in every])
        blocks = stored_figures.blocks(connection, [first], 0, 2**30)[first]
        for source in sources.values():
            stored_figures.replace(
                connection, source._replace(until=sources[first].until), 0, blocks
            )
