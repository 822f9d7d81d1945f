import io
from contextlib import closing
from importlib.metadata import version

import numpy as np
import pytest

from app import clock
from app.core.time import HOUR
from app.formats.batch import ReadOptions
from app.formats.readings import read_readings
from app.service.ingestion import importing
from app.store.engine.database import Database
from app.store.engine.migrate import exists
from tests.support import ZONE, as_csv, at, diurnal, environment, ok, post, running, simulated

DECLARED = ("--timezone", "Europe/Rome", "--unit", "l/s")


def test_an_import_reaches_a_running_service_and_a_dry_run_does_not(database_url, tmp_path):
    times, flow = simulated(at("2026-05-04T00:00+02:00"), 30, step=HOUR)
    (export := tmp_path / "export.csv").write_text(as_csv("inlet", times, flow * 0 + 41.5))
    env = environment(database_url)
    with running(database_url) as api:
        assert "720 readings" in diurnal("import", export, "--dry-run", *DECLARED, env=env).stdout
        assert ok(api.get("/v1/meters"))["meters"] == []

        stored = diurnal("import", export, *DECLARED, env=env)
        assert (stored.returncode, "No zone uses" in stored.stdout) == (0, True)
        assert len(ok(api.get("/v1/readings?meter=inlet"))["readings"]) == 720
        for options in ((), ("--dry-run",)):
            clash = diurnal("import", export, "--unit", "m3/h", *options, env=env)
            assert (clash.returncode, "unit L/s" in clash.stderr) == (1, True)
        assert ok(api.get("/v1/meters/inlet"))["unit"] == "L/s"

        ok(api.put("/v1/zones/north", json=ZONE | {"meters": {"inlet": 1}}))
        assert diurnal("import", export, "--dry-run", env=env).stdout.endswith(
            "720 from 2026-04-04 00:00 to 2026-05-03 23:00 (Europe/Rome), "
            "mean 41.5 L/s, feeds 'north'\n"
        )


def test_one_rejected_meter_fails_the_command_and_the_rest_is_stored(new_database, tmp_path):
    rows = [f"inlet,2026-03-02T{hour:02}:00Z,{hour}" for hour in range(24)]
    rows += [f"export,2026-03-02T{hour:02}:00,1" for hour in range(12)]
    (file := tmp_path / "long.csv").write_text("\n".join([*rows, "inlet,2026-03-03T00:00Z,?!"]))
    with new_database("sqlite") as url, running(url) as api:
        run = diurnal("import", file, env=environment(url))
        assert len(ok(api.get("/v1/readings?meter=inlet"))["readings"]) == 24
    assert run.returncode == 1
    heading, no_offset, no_number, more = run.stderr.splitlines()[-4:]
    assert (heading, more) == (f"{file}: 13 rejected", "  and 11 more")
    assert no_offset.startswith("  row 25: the time has no UTC offset")
    assert no_number.startswith("  row 37: ")


@pytest.mark.parametrize(("quality", "usable", "total"), [("da", 1, 10), ("ua", 2, 30)])
def test_a_meter_is_tallied_over_all_batches(api, name, quality, usable, total):
    ok(api.put(f"/v1/meters/{name}", json={"unit": "L/s", "quality": quality}))
    parts = (
        f"{name},2026-03-02T03:00Z,10,Good\nother,2026-03-02T09:00Z,5,Good",
        f"{name},1970-01-01T00:00Z,10,Good",
        f"{name},2026-03-02T04:00Z,20,0\n{name},2026-03-02T01:00Z,40,Bad",
    )
    files = (io.BytesIO(f"meter,time,value,quality\n{part}".encode()) for part in parts)
    batches = (batch for file in files for batch in read_readings(file, ReadOptions(clock.now())))
    summary = importing.load(api.runtime.database, batches, importing.ImportOptions(dry_run=True))
    span = at("2026-03-02T01:00Z"), at("2026-03-02T04:00Z")
    meter = summary.meters[name]
    assert (meter.count, meter.usable, meter.total, meter.first, meter.last) == (
        3,
        usable,
        total,
        *span,
    )
    assert summary.meters["other"].total == 5


def test_a_month_of_another_zone_is_held_back_and_can_be_undone(database_url, tmp_path):
    def march():
        return [row["value"] for row in ok(api.get("/v1/readings?meter=J"))["readings"]]

    times = at("2026-03-01") + HOUR * np.arange(742)
    (wrong := tmp_path / "E.csv").write_text(as_csv("E", times, np.full(742, 78.5)))
    env = environment(database_url)
    with running(database_url) as api:
        ok(api.put("/v1/zones/J", json=ZONE))
        post(api, "J", times, np.full(742, 26.5))
        for options, status in (("--dry-run",), 0), ((), 1):
            run = diurnal("import", wrong, "--meter", "J", *options, env=env)
            assert "742 would be replaced, feeds 'J'" in run.stdout
            assert (run.returncode, "--replace" in run.stderr) == (status, True)
        assert march() == [26.5] * 742

        run = diurnal("import", wrong, "--meter", "J", "--replace", env=env)
        assert (run.returncode, march()) == (0, [78.5] * 742)
        number = run.stdout.split("diurnal undo ")[1].strip()
        assert diurnal("imports", env=env).stdout.startswith(f"{number}: 'E.csv', at ")
        assert "742 restored" in diurnal("undo", number, env=env).stdout
        assert march() == [26.5] * 742


def test_each_file_names_its_meter_and_units_go_by_column(new_database, tmp_path):
    bodies = {
        "burgum.csv": "13-10-2014\t132\n13-10-2014 0:05:00\t156\n",
        "grou.csv": "13-10-2014\t252\n13-10-2014 0:05:00\t372\n",
        "station.csv": "time,pump,T1\n2014-10-13 00:00,44,3.41\n",
    }
    for file, body in bodies.items():
        (tmp_path / file).write_text(body)
    files, units = sorted(tmp_path.glob("*.csv")), ("--unit", "m3/h", "--unit", "T1=m")
    with new_database("sqlite") as url, running(url) as api:
        run = diurnal("import", *files, "--timezone", "UTC", *units, env=environment(url))
        assert run.returncode == 0, run.stderr
        found = {
            one["id"]: (one["kind"], one["unit"]) for one in ok(api.get("/v1/meters"))["meters"]
        }
        assert found == {"T1": ("level", "m")} | dict.fromkeys(
            ("burgum", "grou", "pump"), ("flow", "m3/h")
        )
        ok(api.delete("/v1/imports/3"))
        assert [one["id"] for one in ok(api.get("/v1/meters"))["meters"]] == ["burgum", "grou"]


def test_a_dry_run_makes_no_database(database_url, tmp_path):
    (file := tmp_path / "export.csv").write_text(as_csv("inlet", [at("2026-03-02")], [1.5]))
    run = diurnal("import", file, "--dry-run", env=environment(database_url))
    assert (run.returncode, "mean 1.5" in run.stdout) == (0, True)
    with closing(Database(database_url)) as database:
        assert not exists(database)
        assert not database.file or not list(database.file.parent.iterdir())


def test_the_version_is_the_packages():
    assert diurnal("--version").stdout == f"diurnal {version('diurnal')}\n"
