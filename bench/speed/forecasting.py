"""Training and forecasts, beside a bare route and the peers that are installed."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from app import clock
from app.core.calendar import Calendar
from app.core.time import DAY, SLOT
from app.formats.batch import ReadOptions
from app.service.catalog.schemas import MeterSettings
from app.service.ingestion.files import zone_data_of
from bench.speed import bare, peers
from bench.speed.rig import Figure, Rig, Wire, as_json, race, seconds
from tests.support import ZONE, as_csv, diurnal, ok, post, spawned

YEAR = 365


def forecasts(rig: Rig) -> Iterator[Figure]:
    past = {days: rig.zone(f"z{days}", days) for days in (36, YEAR, 2 * YEAR, 10 * YEAR)}
    read, write = Wire(rig.api, rig.key("read")), Wire(rig.api, rig.key("write"))
    yield from _unchanged(rig, read)

    def renewed(days: int, lap: int) -> float:
        times, values = past[days]
        reading = (f"z{days}", int(times[-1]) + lap * SLOT, float(values[-1]))
        write("/v1/readings", as_json([reading]))
        return seconds(read, f"/v1/zones/z{days}/forecast?start=latest")

    laps = [[renewed(days, lap) for days in past] for lap in range(1, 41)]
    fresh = dict(zip(past, np.median(laps, axis=0).tolist(), strict=True))
    timed = race(5, *(lambda _, days=days: _whole(rig, read, f"z{days}") for days in past))
    whole = dict(zip(past, timed, strict=True))
    for days in (36, YEAR):
        label = f"a forecast after a new reading, {days} days of history"
        yield from peers.beside(label, fresh[days], past[days], {peers.chronos: 50})
    for days, goals in (36, (None, None)), (YEAR, (50, 4)):
        rivals = dict(zip((peers.prophet, peers.lightgbm), goals, strict=True))
        label = f"clean, train and forecast {days} days"
        yield from peers.beside(f"{label}, HTTP", whole[days], past[days], rivals)
        if rig.database.file:
            took = _command(rig, *past[days])
            label += ", `diurnal forecast`"
            yield from peers.beside(label, took, past[days], {peers.prophet: None})
    label = "clean, train and forecast two years, HTTP"
    yield from peers.beside(label, whole[2 * YEAR], past[2 * YEAR], {peers.chronos: 2})
    yield Figure("a forecast, ten years", fresh[10 * YEAR], "two years", fresh[2 * YEAR], 1)
    yield Figure("training, ten years", whole[10 * YEAR], "two years", whole[2 * YEAR], 1 / 1.5)


def measured(rig: Rig, export: Path) -> Iterator[Figure]:
    """Prophet's fit takes longer on measured flows than on simulated ones."""
    options = ReadOptions(clock.now(), ZONE["timezone"])
    with export.open("rb") as source:
        data, _ = zone_data_of(source, options, MeterSettings(unit=ZONE["unit"]), Calendar("UTC"))
    series = data.meter_series[0]
    kept = (series.times > series.times[-1] - YEAR * DAY) & ~np.isnan(series.values)
    ok(rig.api.put("/v1/zones/measured", json=ZONE))
    post(rig.api, "measured", *(year := (series.times[kept], series.values[kept])))
    read = Wire(rig.api, rig.key("read"))
    (took,) = race(5, lambda _: _whole(rig, read, "measured"))
    label = "clean, train and forecast a measured year, HTTP"
    yield from peers.beside(label, took, year, {peers.prophet: 50, peers.lightgbm: 4})


def _whole(rig: Rig, read: Wire, zone: str) -> None:
    rig.train(zone)
    read(f"/v1/zones/{zone}/forecast?start=latest")


def _unchanged(rig: Rig, read: Wire) -> Iterator[Figure]:
    with spawned(rig.env, rig.folder / "log", command=bare.COMMAND) as server:
        floor = Wire(server)
        for shape, tail in ("profile", ""), ("series", "/series"):
            path = f"/v1/zones/z{YEAR}/forecast{tail}"
            floor("/bytes", read(path))
            ours, theirs = race(2000, lambda _, path=path: read(path), lambda _: floor("/bytes"))
            yield Figure(f"a {shape}, nothing changed", ours, "a bare route", theirs, None)


def _command(rig: Rig, times: np.ndarray, values: np.ndarray) -> float:
    (file := rig.folder / "zone.csv").write_text(as_csv("flow", times, values))
    options = [f"--{name}={value}" for name, value in ZONE.items()]
    return race(3, lambda _: diurnal("forecast", file, *options).check_returncode())[0]
