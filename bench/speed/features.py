"""Everything else that users call. With no peer to race, a large input races ten small ones."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec

from app.core.time import DAY, SLOT
from bench.speed.rig import Figure, Rig, Wire, race, seconds
from tests.support import ZONE, as_csv, diurnal, iso, ok

SMALL, LARGE = 36, 360  # days


def features(rig: Rig) -> Iterator[Figure]:
    past = {days: rig.zone(f"f{days}", days) for days in (SMALL, LARGE)}
    key = rig.key("read")

    def read(path: str) -> bytes:
        return Wire(rig.api, key)(path)  # the server would close one that waited out a backtest

    def get(path: str) -> Callable[[int], bytes]:
        def call(days: int) -> bytes:
            end = int(past[days][0][-1])
            period = f"start={iso(end - days * DAY)[:10]}&end={iso(end)[:10]}"
            return read(path.format(zone=f"f{days}") + period)

        return call

    def backtest(days: int) -> None:
        job = ok(rig.api.post(f"/v1/zones/f{days}/backtest?origins=3"))
        while job["state"] == "running":
            time.sleep(0.05)
            job = ok(rig.api.get(f"/v1/zones/f{days}/backtest/{job['id']}"))
        assert job["state"] == "done", job["problem"]

    def backtest_file(days: int) -> None:
        (file := rig.folder / "zone.csv").write_text(as_csv("flow", *past[days]))
        options = [f"--{name}={value}" for name, value in ZONE.items()]
        diurnal("backtest", file, "--origins=3", *options).check_returncode()

    calls = {
        "readings as sent": (3, get("/v1/readings?meter={zone}&limit=1000000&")),
        "demand": (3, get("/v1/zones/{zone}/demand?limit=1000000&")),
        "demand as CSV": (3, get("/v1/zones/{zone}/demand/export?")),
        "demand as xlsx": (1, get("/v1/zones/{zone}/demand/export?format=xlsx&")),
        "a chart of demand": (3, get("/v1/zones/{zone}/demand/chart?")),
        "a zone's leakage": (3, get("/v1/zones/{zone}/leakage?")),
        "volumes by day": (3, get("/v1/volumes?step=day&zone={zone}&")),
        "night flow": (3, get("/v1/zones/{zone}/night-flow?")),
        "a replay of alerts": (1, get("/v1/zones/{zone}/alerts/replay?")),
        "a backtest": (1, backtest),
    }
    if rig.database.file:
        calls["`diurnal backtest`"] = (1, backtest_file)
    for name, (laps, call) in calls.items():
        small, large = race(laps, lambda _, c=call: c(SMALL), lambda _, c=call: c(LARGE))
        yield Figure(f"{name}, {LARGE} days", large, f"ten times {SMALL} days", 10 * small)

    path, newest = f"/v1/zones/f{LARGE}/forecast", int(past[LARGE][0][-1])
    shapes = {
        "as CSV": "/export?format=csv",
        "as xlsx": "/export?format=xlsx",
        "as an EPANET pattern": "/export?format=epanet",
        "by the day, with its bands": "/export?step=day",
        "as a chart": "/chart?start=latest",
    }
    fresh, *exports = race(
        9,
        lambda lap: read(f"{path}?start={iso(newest + (lap + 1) * SLOT)}"),
        *(lambda _, shape=shape: read(path + shape) for shape in shapes.values()),
    )
    for shape, took in zip(shapes, exports, strict=True):
        yield Figure(f"a forecast {shape}", took, "a fresh profile", fresh)


def backup(rig: Rig) -> Iterator[Figure]:
    def ours() -> None:
        diurnal("backup", rig.folder / "backup", env=rig.env).check_returncode()

    if rig.database.file:
        tool, copy = "SQLite's own copy", f"VACUUM INTO '{rig.folder}/copy'"
        script = f"import sqlite3; sqlite3.connect({str(rig.database.file)!r}).execute({copy!r})"
        command = [sys.executable, "-c", script]
    else:
        tool = "pg_dump"
        command = [tool, "-Fc", "-f", f"{rig.folder}/copy", rig.env["DIURNAL_DATABASE_URL"]]
    theirs = seconds(lambda: subprocess.run(command, check=True))
    yield Figure("`diurnal backup` of all the above", seconds(ours), tool, theirs)


def start_up() -> Iterator[Figure]:
    empty = "import typer; typer.run(lambda: None)"
    ours, theirs = race(
        5,
        lambda _: diurnal("--help").check_returncode(),
        lambda _: subprocess.run([sys.executable, "-c", empty, "--help"], capture_output=True),
    )
    yield Figure("`diurnal --help`", ours, "an empty Typer command", theirs)


def study() -> Iterator[Figure]:
    if find_spec("pygad"):
        from bench.speed.studies import timings

        ours, theirs = timings()
        yield Figure("a study's GA and training", ours, "scikit-learn and PyGAD", theirs, 10)
