"""Files and gateways' batches, beside the bare driver and a bare route."""

import json
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from app.core.time import SLOT, Instant
from bench.speed import bare
from bench.speed.rig import Figure, Rig, Wire, as_json, race
from tests.support import diurnal, spawned

Rows = list[tuple[str, Instant, float]]
BATCH, LAPS = 1000, 60


def files(rig: Rig) -> Iterator[Figure]:
    for count in (100_000, 1_000_000):
        yield from _file(rig, count)


def _file(rig: Rig, count: int, meters: int = 10, laps: int = 3) -> Iterator[Figure]:
    times, values = (column[-count // meters :] for column in rig.history(400))
    stamps = np.datetime_as_string(times.astype("M8[ms]"), "s", "UTC")
    table = pd.DataFrame({meter: (values + meter).round(2) for meter in range(meters)}, stamps)

    def text(prefix: str) -> bytes:
        return table.add_prefix(f"{prefix}-{count}-").to_csv(index_label="time").encode()

    bodies = [text(f"http{lap}") for lap in range(laps)]
    for lap in range(laps):
        (rig.folder / f"{lap}.csv").write_bytes(text(f"cli{lap}"))
    rows = [(m, *row) for m in table for row in zip(times.tolist(), table[m], strict=True)]
    url = rig.env["DIURNAL_DATABASE_URL"]
    floors = [bare.Table(url, f"file_{count}_{lap}", "integer") for lap in range(laps)]
    wire = Wire(rig.api, rig.key("write"))
    http, again, command, driver = race(
        laps,
        lambda lap: wire("/v1/readings", bodies[lap]),
        lambda lap: wire("/v1/readings", bodies[lap]),
        lambda lap: diurnal("import", rig.folder / f"{lap}.csv", env=rig.env).check_returncode(),
        lambda lap: floors[lap].upsert(rows),
    )
    what = f"a file of {count:,} readings"
    yield Figure(f"{what}, HTTP", http, "the driver's upsert", driver, 0.5)
    yield Figure(f"{what}, sent again", again, "the driver's upsert", driver)
    yield Figure(f"{what}, `diurnal import`", command, "the driver's upsert", driver)


def _telegraf(rows: Rows) -> bytes:
    metrics = [
        {"name": "opc", "tags": {"meter": name}, "fields": {"flow": value}, "timestamp": ms // 1000}
        for name, ms, value in rows
    ]
    return json.dumps({"metrics": metrics}).encode()


def _kepware(rows: Rows) -> bytes:
    values = [{"id": meter, "v": value, "q": True, "t": time} for meter, time, value in rows]
    return json.dumps({"timestamp": rows[0][1], "values": values}).encode()


def _lines(rows: Rows) -> bytes:
    lines = (f"opc,meter={meter} flow={value} {time}000000" for meter, time, value in rows)
    return "\n".join(lines).encode()


def _csv(rows: Rows) -> bytes:
    table = pd.DataFrame(json.loads(as_json(rows))["readings"])
    return table.to_csv(index=False).encode()


WRITERS: dict[str, Callable[[Rows], bytes]] = {
    "JSON": as_json,
    "Telegraf": _telegraf,
    "Kepware": _kepware,
    "lines": _lines,
    "CSV": _csv,
}


def gateways(rig: Rig) -> Iterator[Figure]:
    with spawned(rig.env, rig.folder / "log", command=bare.COMMAND) as floor:
        for meters in (100, 1000):
            for sender in WRITERS:
                yield _batches(rig, Wire(floor), sender, meters)


def _batches(rig: Rig, floor: Wire, sender: str, meters: int) -> Figure:
    times, values = rig.history(30)
    name, each = f"{sender}_{meters}", BATCH // meters

    def body(slots: range) -> bytes:
        rows = [
            (f"{name}.{meter}", int(times[0]) + slot * SLOT, round(float(values[slot]) + meter, 2))
            for slot in slots
            for meter in range(meters)
        ]
        return WRITERS[sender](rows)

    wire = Wire(rig.api, rig.key("write"))
    path, status = ("/api/v2/write", 204) if sender == "lines" else ("/v1/readings", 200)
    # With some past, each meter's rows have pages of their own, as in any database in use.
    past = body(range(200))
    wire(path, past, expect=status)
    floor(f"/write/{sender}/{name}", past)
    bodies = [body(range(200 + lap * each, 200 + (lap + 1) * each)) for lap in range(LAPS)]
    ours, theirs = race(
        LAPS,
        lambda lap: wire(path, bodies[lap], expect=status),
        lambda lap: floor(f"/write/{sender}/{name}", bodies[lap]),
    )
    what = f"{BATCH:,} readings of {meters:,} meters, {sender.replace('lines', 'line protocol')}"
    return Figure(what, ours, "a bare route", theirs, 0.7)
