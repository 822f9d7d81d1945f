"""A reservoir's plan, beside the forecast that it is made from."""

from collections.abc import Iterator

from app.core.time import SLOT
from bench.speed.rig import Figure, Rig, Wire, race
from tests.supply.sites import TARIFF, reservoir
from tests.support import iso, ok

STATIONS = {
    "two pumps": {},
    "two pumps and a limit on starts": {"max_starts": 6},
    "a range of flows": {"modes": None, "range": {"min_flow": 30, "max_flow": 180}},
}


def plans(rig: Rig) -> Iterator[Figure]:
    now = int(rig.zone("town", 360)[0][-1]) + SLOT
    ok(rig.api.put("/v1/tariffs/grid", json=TARIFF))
    for number, station in enumerate(STATIONS.values()):
        reservoir(rig.api, f"r{number}", until=now, **station)
    wire = Wire(rig.api, rig.key("read"))
    paths = ["zones/town/forecast", *(f"reservoirs/r{n}/plan" for n in range(len(STATIONS)))]
    forecast, *planned = race(
        15,
        *(
            lambda lap, path=path: wire(f"/v1/{path}?start={iso(now + lap * SLOT)}")
            for path in paths
        ),
    )
    for name, took in zip(STATIONS, planned, strict=True):
        yield Figure(f"a plan for {name}", took, "a fresh profile", forecast)
