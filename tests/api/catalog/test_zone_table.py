"""Zones and meters from one spreadsheet."""

import io

import pandas as pd
import pytest

from app.core.time import HOUR
from app.formats.tables.zone_table import read_zone_table
from app.service.catalog import keys
from tests.support import ZONE, at, bearer, diurnal, environment, ok, post, running, simulated

TABLE = """\
zone,meter,coefficient,from,until,meter_unit,kind,timezone,unit,groups,mains_km,notes
north,old inlet,1,,2026-03-15,,,Europe/Rome,L/s,"coast, works",12.5,since 1990
north,new inlet,1,2026-03-15,,m3/h,,,,,,
north,tank,-201.5,,,m,level,,,,,
south,,,,,,,Europe/Rome,m3/h,coast,,
"""


@pytest.fixture
def fresh(database_url):
    """A service of the test's own, with no zones yet."""
    with running(database_url) as client:
        yield client


def apply(api, table, **params):
    return ok(api.post("/v1/zones", content=table, params=params))


def everything(api):
    return ok(api.get("/v1/zones")), ok(api.get("/v1/meters"))


def test_a_table_is_previewed_and_then_applied(fresh):
    empty, preview = everything(fresh), apply(fresh, TABLE, dry_run=True)
    assert everything(fresh) == empty
    assert [zone["action"] for zone in preview["zones"]] == ["create", "create"]
    assert preview["ignored"] == ["notes"]
    assert apply(fresh, TABLE) == preview
    north, south = ok(fresh.get("/v1/zones"))["zones"]
    assert north["meters"] == {
        "old inlet": {"coefficient": 1, "from": None, "until": "2026-03-15"},
        "new inlet": {"coefficient": 1, "from": "2026-03-15", "until": None},
        "tank": -201.5,
    }
    assert (north["groups"], north["mains_km"]) == (["coast", "works"], 12.5)
    assert south["meters"] == {"south": 1}
    units = {meter["id"]: meter["unit"] for meter in ok(fresh.get("/v1/meters"))["meters"]}
    assert units == {"old inlet": "L/s", "new inlet": "m3/h", "tank": "m", "south": "m3/h"}


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_an_export_applies_as_no_change(fresh, format):
    apply(fresh, TABLE)
    place = {"latitude": 45.123456789012, "longitude": 13.125, "days_off": {"2027-08-16": "Shut"}}
    ok(fresh.put("/v1/zones/=1+1", json=ZONE | place | {"meters": {"-in": 1 / 3, "tank": 201.5}}))
    before = everything(fresh)
    done = apply(fresh, fresh.get("/v1/zones", params={"format": format}).content)
    assert {change["action"] for change in done["zones"] + done["meters"]} == {"none"}
    assert (len(done["zones"]), done["ignored"], everything(fresh)) == (3, [], before)


def test_forty_zones_are_exported_edited_and_applied_again(fresh):
    rows = (
        f"z{n:02},z{n:02} {side},{sign},UTC,L/s"
        for n in range(40)
        for side, sign in (("in", 1), ("out", -1))
    )
    apply(fresh, "\n".join(["zone,meter,coefficient,timezone,unit", *rows]))
    table = pd.read_csv(io.BytesIO(fresh.get("/v1/zones", params={"format": "csv"}).content))
    table.loc[table.meter == "z07 in", "connections"] = 1200
    done = apply(fresh, table.to_csv(index=False, sep=";", decimal=","))
    assert [(zone["zone"], zone["changes"]) for zone in done["zones"] if zone["changes"]] == [
        ("z07", [{"field": "connections", "old": None, "new": 1200}])
    ]
    assert len(ok(fresh.get("/v1/zones"))["zones"]) == 40


def test_a_missing_column_keeps_a_setting_and_an_empty_cell_clears_it(fresh):
    apply(fresh, TABLE)
    apply(fresh, "zone,night_use\nnorth,2\n")
    before = ok(fresh.get("/v1/zones/north"))
    apply(fresh, "Zone,Mains (km),Unit\nnorth,,m3/h\n")
    changed = {"mains_km": None, "unit": "m3/h", "night_use": pytest.approx(7.2)}
    assert ok(fresh.get("/v1/zones/north")) == before | changed


def test_the_preview_names_the_zones_whose_readings_would_be_read_anew(fresh):
    apply(fresh, "zone,meter,timezone,unit\na,main,UTC,L/s\nb,main,UTC,L/s\n")
    post(fresh, "main", *simulated(at("2026-03-01"), 1, step=HOUR))
    [meter] = apply(fresh, "zone,meter,meter_unit\na,main,m3/h\n", dry_run=True)["meters"]
    assert "feeds a, b" in meter["warnings"][0]


@pytest.mark.parametrize(
    ("row", "named"),
    [
        ("west,,,,,,,Mars,L/s,,,", "Line 6, zone 'west': timezone"),
        ("north,extra,1,,,,,UTC,,,,", "Europe/Rome on line 2 and UTC on line 6"),
        ("north,tank,1,,,,,,,,,", "lines 4 and 6"),
        ("north,extra,one,,,,,,,,,", "Line 6: coefficient is 'one'"),
        ("north,extra,0,,,,,,,,,", "cannot be 0"),
        ("north,extra,1,03/04/2026,,,,,,,,", "the day or the month"),
        ("north,extra,1,soon,,,,,,,,", "Line 6: from is 'soon'"),
        ("north,extra,,,,m,level,,,,,", "its tank's area"),
        ("north,,-1,,,,,,,,,", "Line 6 describes a meter"),
        ("south,new inlet,1,,,L/s,,,,,,", "m3/h on line 3 and L/s on line 6"),
        ("south,old inlet,1,,,,,,,,,", "give its meter_unit"),
        ("a/b,,,,,,,UTC,L/s,,,", "slash"),
        (",,,,,,,UTC,L/s,,,", "Line 6 names no zone"),
    ],
)
def test_one_wrong_row_stores_nothing_and_is_named(api, row, named):
    before, reply = everything(api), api.post("/v1/zones", content=TABLE + row)
    assert reply.status_code == 422
    assert named in reply.json()["detail"]
    assert everything(api) == before


@pytest.mark.parametrize(
    "day", ["15/03/2026", "3/15/26", "15.3.2026", "15-Mar-26", "2026-03-15 00:00"]
)
def test_dates_are_read_as_spreadsheets_save_them(day):
    tables = (io.BytesIO(TABLE.replace("2026-03-15", one).encode()) for one in (day, "2026-03-15"))
    assert read_zone_table(next(tables)) == read_zone_table(next(tables))


def test_a_limited_key_exports_only_its_zones_and_applies_nothing(fresh):
    apply(fresh, TABLE)
    key = bearer(keys.create(fresh.runtime.database, "crew", "operate", ["south"]))
    assert "north" not in fresh.get("/v1/zones", params={"format": "csv"}, headers=key).text
    assert fresh.post("/v1/zones", content=TABLE, headers=key).status_code == 403


def test_the_command_stops_at_a_warning(fresh, database_url, tmp_path):
    file, env = tmp_path / "zones.csv", environment(database_url)
    ok(fresh.put("/v1/zones/north", json=ZONE))
    post(fresh, "north", *simulated(at("2026-03-01"), 9, step=HOUR))
    assert diurnal("zones", "export", file, env=env).returncode == 0
    file.write_text(file.read_text().replace("north,north", "north,inlet"))
    stopped = diurnal("zones", "apply", file, env=env)
    assert (stopped.returncode, "from 9 days to 0" in stopped.stdout) == (1, True)
    assert ok(fresh.get("/v1/zones/north"))["meters"] == {"north": 1}
    assert diurnal("zones", "apply", file, "--yes", env=env).returncode == 0
    assert ok(fresh.get("/v1/zones/north"))["meters"] == {"inlet": 1}


def test_a_dry_run_makes_no_database(tmp_path):
    file, env = tmp_path / "zones.csv", environment(f"sqlite:///{tmp_path}/diurnal.db")
    file.write_text(TABLE)
    assert "2 new" in diurnal("zones", "apply", file, "--dry-run", env=env).stdout
    assert list(tmp_path.iterdir()) == [file]
