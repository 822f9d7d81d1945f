import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from app.core.time import DAY
from tests.support import ADMIN_KEY, ZONE, at, ok, post, simulated, trained_zone

END = at("2025-10-23T09:35+02:00")  # mid-hour, in the week that the clocks go back
LATEST = {"start": "latest"}


@pytest.fixture(scope="module")
def zones(api):
    for seed, zone in enumerate(["east", "west"]):
        trained_zone(api, zone, END, seed=seed)


def table(api, path, **query):
    reply = api.get(path, params=query)
    assert reply.is_success, reply.text
    read = {
        "xlsx": lambda body: pd.read_excel(body, engine="openpyxl"),
        "json": lambda body: pd.DataFrame(reply.json()),
    }
    return read.get(query.get("format"), pd.read_csv)(io.BytesIO(reply.content))


@pytest.mark.parametrize("format", ["csv", "xlsx", "json"])
def test_volumes_agree_at_every_step_and_in_every_unit(api, zones, format):
    points = ok(api.get("/v1/zones/east/forecast/series", params=LATEST))["points"]
    volume = sum(point["flow"] for point in points) / 12
    for step, rows in {"5": 2016, "15": 673, "60": 169, "day": 8}.items():
        query = {"format": format, "step": step, "unit": "l/s"}
        found = table(api, "/v1/zones/east/forecast/export", **LATEST, **query)
        assert len(found) == rows
        assert found["volume_m3"].sum() == pytest.approx(volume)
        assert (found["flow"] * found["minutes"]).sum() * 0.06 == pytest.approx(volume)
    assert list(found["minutes"])[:4] == [865, 1440, 1440, 1500]


def test_cleaned_demand_leaves_out_faults_and_says_how_much_is_left(api, name):
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    times, values = simulated(at("2025-10-23T00:00+02:00"), 10)
    values[-100] = 1e6
    post(api, name, times, values)
    period = {"start": "2025-10-22", "end": "2025-10-24"}
    days = table(api, f"/v1/zones/{name}/demand/export", **period, step="day")
    assert list(days["minutes"]) == [1435, 0]
    assert days["volume_m3"][0] == pytest.approx((values[-288:].sum() - 1e6) / 12)
    assert np.isnan(days["volume_m3"][1])


def test_a_total_has_the_summed_flow_and_a_narrower_band_that_still_holds(api, zones):
    parts = sum(
        table(api, f"/v1/zones/{zone}/forecast/export", **LATEST)[["p10", "flow", "p90"]]
        for zone in ("east", "west")
    )
    total = table(api, "/v1/forecast/total", **LATEST, zone=["east", "west"], format="csv")
    assert list(total["flow"]) == pytest.approx(list(parts["flow"]))
    assert (total["p90"] - total["p10"]).sum() < 0.9 * (parts["p90"] - parts["p10"]).sum()
    actual = sum(simulated(END + 7 * DAY, 7, seed=seed)[1] for seed in (0, 1))
    assert 0.65 < ((total["p10"] <= actual) & (actual <= total["p90"])).mean() < 0.95


def test_a_longer_step_has_the_band_of_its_own_mean(api, zones):
    path = "/v1/zones/east/forecast/export"
    fine, hourly, daily = (table(api, path, **LATEST, step=step) for step in ("5", "60", "day"))
    widths = [(rows["p90"] - rows["p10"]).mean() for rows in (fine, hourly, daily)]
    assert widths[0] > 1.1 * widths[1] > 1.2 * widths[2]
    assert ((daily["p10"] < daily["p50"]) & (daily["p50"] < daily["p90"])).all()

    whole_day = ok(api.get("/v1/zones/east/forecast", params=LATEST))["days"][1]
    assert daily["p90"][1] / daily["flow"][1] == pytest.approx(
        whole_day["volume_p90"] / whole_day["volume"], rel=1e-4
    )


@pytest.mark.parametrize(
    ("one", "other", "status"),
    [
        ({"east": 1}, {"east": 1}, 422),
        ({"east": 1, "west": 1}, {"east": 1}, 422),
        ({"east": 0.4}, {"east": 0.6}, 200),
        ({"east": 1, "west": -0.1}, {"west": 1}, 200),
    ],
)
def test_a_total_refuses_zones_that_count_the_same_water(api, zones, name, one, other, status):
    names = [f"{name}-1", f"{name}-2"]
    for zone, meters in zip(names, (one, other), strict=True):
        ok(api.put(f"/v1/zones/{zone}", json=ZONE | {"meters": meters}))
        if status == 200:
            ok(api.post(f"/v1/zones/{zone}/train", params={"wait": True}))
    reply = api.get("/v1/forecast/total", params=LATEST | {"zone": names})
    assert reply.status_code == status, reply.text
    assert ("twice: meter 'east' in zones" in reply.text) == (status == 422)


def test_a_total_from_the_latest_reading_is_the_same_in_any_order(api, zones, name):
    trained_zone(api, name, END + DAY, 3)
    one, other = (
        table(api, "/v1/forecast/total", **LATEST, zone=order, format="csv")
        for order in (["east", name], [name, "east"])
    )
    assert at(one["time"][0]) == END + DAY
    assert list(one["flow"]) == list(other["flow"])


def test_whole_days_are_the_profiles_and_the_first_is_as_measured_so_far(api, zones):
    days = ok(api.get("/v1/zones/east/forecast", params=LATEST))["days"]
    query = LATEST | {"whole_days": True, "step": "day", "unit": "gpm"}
    found = table(api, "/v1/zones/east/forecast/export", **query)
    assert list(found["minutes"]) == [1440] * 3 + [1500] + [1440] * 3
    assert list(found["volume_m3"][1:]) == pytest.approx([day["volume"] for day in days[1:]])
    past = table(api, "/v1/zones/east/demand/export", start="2025-10-23", step="day")
    rest = table(api, "/v1/zones/east/forecast/export", **LATEST, step="day")
    assert found["volume_m3"][0] == pytest.approx(past["volume_m3"][0] + rest["volume_m3"][0])
    assert list(found["volume_gal"]) == pytest.approx(list(found["flow"] * found["minutes"]))


def test_pandas_reads_a_forecast_as_the_manual_says(api, zones, monkeypatch):
    manual = (Path(__file__).parents[3] / "docs/exports.md").read_text()
    (code,) = re.findall(r"^```python\n(.*?)^```", manual, re.M | re.S)
    monkeypatch.setenv("no_proxy", "*")
    names = {"pd": pd, "DIURNAL": str(api.base_url).rstrip("/"), "KEY": ADMIN_KEY}
    exec(code.replace("north/forecast/export?", "east/forecast/export?start=latest&"), names)
    times = names["forecast"].index
    assert (len(times), set(np.diff(times))) == (169, {pd.Timedelta(hours=1)})
