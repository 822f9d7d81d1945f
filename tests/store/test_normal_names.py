import json

import sqlalchemy as sa

from app.store import tables
from app.store.engine.migrate import migrate

BEFORE = "0009"
FLOW, LEVEL = {"unit": "L/s", "kind": "flow"}, {"unit": "m", "kind": "level"}
# Name, settings, and readings by time.
METERS = [
    ("alone\u00a01", FLOW, {1: 1}),
    ("inlet ", FLOW, {}),
    ("inlet", {}, {1: 2}),
    ("twin\u00a01", FLOW, {1: 3, 2: 4}),
    ("twin 1", FLOW, {2: 5}),
    ("other\u00a01", LEVEL, {1: 6}),
    ("other 1", FLOW, {1: 7}),
]


def test_stored_meters_take_their_normal_names_and_lose_nothing(database):
    migrate(database, BEFORE)
    terms = {name: 1 for name, _, _ in METERS if name != " ".join(name.split())}
    with database.write() as connection:

        def insert(table, **row):
            statement = f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})"
            connection.execute(sa.text(statement), row)

        insert("zones", id=1, name="z", settings=json.dumps({"meters": terms}))
        for number, (name, settings, readings) in enumerate(METERS, 1):
            watermark = max(readings, default=0)
            insert(
                "meters", id=number, name=name, settings=json.dumps(settings), watermark=watermark
            )
            for time, value in readings.items():
                insert("readings", meter_id=number, time=time, value=value, verdict=1)
            if name in terms:
                insert("zone_meters", zone_id=1, meter_id=number)
    migrate(database)
    with database.read() as connection:

        def rows(columns, table):
            query = f"SELECT {columns} FROM {table} JOIN meters ON meters.id = meter_id"
            return sorted(map(tuple, connection.execute(sa.text(query))))

        assert rows("name, time, value", "readings") == [
            ("alone 1", 1, 1),
            ("inlet", 1, 2),
            ("other 1", 1, 7),
            ("other 1 (2)", 1, 6),
            ("twin 1", 1, 3),
            ("twin 1", 2, 5),
        ]
        assert rows("name, time, value", "replaced_readings") == [("twin 1", 2, 4)]
        names = ["alone 1", "inlet", "other 1 (2)", "twin 1"]
        assert rows("name", "zone_meters") == [(name,) for name in names]
        assert sorted(connection.scalar(sa.select(tables.zones.c.settings))["meters"]) == names
        inlet = sa.select(tables.meters.c.settings).where(tables.meters.c.name == "inlet")
        assert connection.scalar(inlet) == FLOW
