"""The league table and the volumes of a fleet, with two years of each zone."""

from collections.abc import Iterator

from app.core.time import DAY
from bench.speed.copies import add_zones, copy_figures
from bench.speed.rig import Figure, Wire, race, seconds, serving, storage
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

        add_zones(rig, count)
        copy_figures(rig)  # these calls touch no readings while the figures are current
        read = Wire(rig.api, rig.key("read"))  # the server has closed the idle one
        took = race(5, *(lambda _, path=path: read(path) for path in CALLS.values()))
        for (name, path), ours in zip(CALLS.items(), took, strict=True):
            goal = 1 if path == "/v1/leakage" else None
            yield Figure(f"{count:,} zones: {name}", ours, "a second", 1, goal)
