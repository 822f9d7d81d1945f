"""The compact replies that charts are drawn from."""

import numpy as np
import pytest

from app.core.time import DAY, HOUR
from app.service.forecasting import hourly_round
from tests.support import ZONE, at, ok, post, simulated, trained_zone

END = at("2025-10-28T00:00+01:00")


def test_the_measured_chart_is_the_demand_and_its_means_leave_out_faults(api, name):
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    empty = ok(api.get(f"/v1/zones/{name}/demand/chart?start=2025-01-01&end=2025-01-01"))
    assert (empty["flow"], empty["newest_reading"]) == ([], None)
    times, values = simulated(END, 10)
    values[-100] = 4294967295
    post(api, name, times, values)
    points = ok(api.get(f"/v1/zones/{name}/demand"))["points"]
    fine = ok(api.get(f"/v1/zones/{name}/demand/chart"))
    assert fine["flag"] == [point["flag"] for point in points]
    assert fine["flow"] == pytest.approx([point["flow"] for point in points], abs=0.006)

    query = {"start": "2025-10-26", "end": "2025-10-29", "step": "day"}
    daily = ok(api.get(f"/v1/zones/{name}/demand/chart", params=query))
    sound = np.delete(values[-288:], -100)
    assert (daily["minutes"], daily["flag"]) == ([1500, 1440, 1440], [None, None, "gap"])
    found = [daily[column][1] for column in ("low", "flow", "high")]
    assert found == pytest.approx([sound.min(), sound.mean(), sound.max()], abs=0.006)


def test_the_forecast_chart_is_the_forecast(api, name):
    trained_zone(api, name, END - 4 * DAY, days=7)
    chart, series, profile = (
        ok(api.get(f"/v1/zones/{name}/forecast{path}?start=latest"))
        for path in ("/chart", "/series", "")
    )
    for curve in ("p10", "flow", "p90"):
        assert chart[curve] == pytest.approx([one[curve] for one in series["points"]], abs=0.06)
    assert [len(day["flow"]) for day in chart["days"]] == [288, 288, 300, 288, 288, 288, 288]
    for day, same in zip(chart["days"][1:], profile["days"][1:], strict=True):
        assert day["volume_p90"] == pytest.approx(same["volume_p90"])
        assert day["peak"]["time"] == same["peak"]["time"]
    short = ok(api.get(f"/v1/zones/{name}/forecast/chart?start=latest&hours=2"))
    assert (len(short["flow"]), short["days"]) == (24, [])


def test_the_overviews_today_is_the_charts_and_counts_what_was_measured(api, name):
    now = END - 9 * HOUR
    trained_zone(api, name, now - 9 * HOUR, days=7)
    times, values = simulated(now, 9 / 24)
    post(api, name, times, values + 108)
    hourly_round.update_zones(api.runtime.database, [name], now)
    (summary,) = (zone for zone in ok(api.get("/v1/overview"))["zones"] if zone["id"] == name)
    chart, profile = (
        ok(api.get(f"/v1/zones/{name}/forecast{path}?start=latest"))["days"][0]["volume"]
        for path in ("/chart", "")
    )
    assert summary["today"] == pytest.approx(chart, rel=1e-3)
    assert chart > profile + 9 * 108 / 2
