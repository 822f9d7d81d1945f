"""Many writers at once, beside readers, changes of zones, training and a backup."""

import random
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from app.core.time import HOUR, MINUTE
from tests.production.gateway import Gateway, repeating
from tests.support import ZONE, at, diurnal, environment, iso, ok, running, spawned, trained_zone

END = at("2026-05-04T00:00+02:00")
METERS = ["north", *(f"new{number}" for number in range(7))]
WRITERS, BATCHES = 32, 8


def test_32_writers_with_overlapping_batches_lose_nothing(database_url, log):
    sent = defaultdict(set)

    def write(writer):
        chance = random.Random(writer)
        for batch in range(BATCHES):
            value, first = 80 + writer + batch / 16, chance.randrange(100)
            places = [
                (meter, END + minute * MINUTE)
                for meter in chance.sample(METERS, 4)  # in any order: a deadlock's chance
                for minute in range(first, first + 25)
            ]
            rows = [{"meter": meter, "time": iso(time), "value": value} for meter, time in places]
            assert ok(api.post("/v1/readings", json={"readings": rows}))["accepted"] == len(rows)
            for place in places:
                sent[place].add(value)

    def change_zones():
        meter_series = dict.fromkeys(random.sample(METERS, 3), 1)
        ok(api.put("/v1/zones/shifting", json=ZONE | {"meters": meter_series}))
        assert api.get("/v1/zones/shifting/forecast").status_code in (404, 409)
        if random.random() < 0.3:
            assert api.delete("/v1/zones/shifting").status_code in (204, 404)

    def values(replaced):
        for meter in METERS:
            query = {"meter": meter, "start": iso(END), "replaced": replaced}
            for row in ok(api.get("/v1/readings", params=query))["readings"]:
                yield (meter, at(row["time"])), row["value"]

    with spawned(environment(database_url), log, "--workers", "2") as api:
        trained_zone(api, "north", END, 7, step=HOUR)
        others = (
            lambda: ok(api.post("/v1/zones/north/train?wait=true")),
            lambda: ok(api.get("/v1/zones/north/forecast?start=latest")),
            lambda: ok(api.get("/v1/zones")),
            change_zones,
            change_zones,
        )
        with repeating(*others), ThreadPoolExecutor(WRITERS) as pool:
            list(pool.map(write, range(WRITERS)))

        # Every value that was sent either stands or is on record as replaced, exactly once.
        kept = {place: [value] for place, value in values(replaced=False)}
        for place, value in values(replaced=True):
            kept[place].append(value)
        assert {place: sorted(kept[place]) for place in kept} == {
            place: sorted(sent[place]) for place in sent
        }
        assert '"level": "error"' not in log.read_text()


def test_a_backup_taken_during_ingestion_moves_to_the_other_database(
    database_url, new_database, tmp_path
):
    gateway, forecast = Gateway("inlet"), "/v1/zones/north/forecast?start=latest"
    other = "postgresql" if database_url.startswith("sqlite") else "sqlite"
    with new_database(other) as other_url:
        with running(database_url) as api:
            model = trained_zone(api, "north", END, 7, step=HOUR)["model"]
            days = ok(api.get(forecast))["days"]
            ok(gateway.send(api))
            with repeating(lambda: ok(gateway.send(api))):
                backup = diurnal("backup", tmp_path / "backup", env=environment(database_url))
            assert backup.returncode == 0, backup.stderr

        restore = diurnal("restore", tmp_path / "backup", env=environment(other_url))
        assert restore.returncode == 0, restore.stderr
        with running(other_url) as api:
            assert ok(api.get(forecast))["days"] == days
            stored = gateway.stored(api)
            assert stored == list(range(len(stored)))
            assert len(stored) % gateway.size == 0 < len(stored)
            assert ok(api.post("/v1/zones/north/train?wait=true"))["model"] == model + 1
