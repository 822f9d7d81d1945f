"""Finding a period, tapping a value, and a group's total: on a touch screen, and on PostgreSQL."""

import re

import pandas as pd
import pytest

from app import clock
from app.core.time import DAY, HOUR, midnight, moment_of, slot_of
from app.service.catalog import zones
from app.service.forecasting import accuracy
from tests.support import ZONE, ok, post, running, simulated, trained_zone
from tests.web.pages import MARKUP, PHONE, add_alert, card, figure, overflows, press, ticks

TIMEZONE = ZONE["timezone"]


@pytest.fixture(scope="module")
def api(new_database):
    with new_database("postgresql") as url, running(url) as client:
        yield client


@pytest.fixture(scope="module")
def touch():
    return True


@pytest.fixture(scope="module")
def burst(api):
    """The date of a burst two months ago, in a zone with three days of kept forecasts."""
    end, database = slot_of(clock.now()), api.runtime.database
    today = midnight(moment_of(end, TIMEZONE).date(), TIMEZONE)
    date = moment_of(end - 60 * DAY, TIMEZONE).date()
    began = midnight(date, TIMEZONE) + 10 * HOUR
    times, flows = simulated(end, 70, step=HOUR)
    flows[(began <= times) & (times < began + 5 * HOUR)] += 100
    early = times < today - 4 * DAY
    ok(api.put("/v1/zones/hill", json=ZONE | {"groups": ["plant"]}))
    post(api, "hill", times[early], flows[early])
    ok(api.post("/v1/zones/hill/train", params={"wait": True}))
    post(api, "hill", times[~early], flows[~early])
    for days in (3, 2, 1):
        accuracy.keep_forecast(database, zones.get(database, "hill"), today - days * DAY)
    add_alert(api, "hill", "high_flow", began=began, raised=began, ended=began + 5 * HOUR)
    return date


def go_to(page, date):
    press(page, "Dates")
    for label in ("First day", "Last day"):
        page.get_by_label(label).fill(str(date))
    press(page, "Show")


def tap(page, title, across, down=0.5):
    area = card(page, title).locator(".nsewdrag").first
    area.evaluate("(node) => node.scrollIntoView({block: 'center'})")
    box = area.bounding_box()
    page.touchscreen.tap(box["x"] + across * box["width"], box["y"] + down * box["height"])
    return card(page, title).locator(".readout:visible")


def test_an_old_event_is_found_by_date_sent_on_and_downloaded(api, burst, visit, expect):
    page = visit(api.base_url, "zone=hill")
    period = {"start": f"{burst}T12:00", "end": f"{burst}T12:05"}
    (noon,) = ok(api.get("/v1/zones/hill/demand", params=period))["points"]
    go_to(page, burst)
    for _ in range(2):  # the second time as a colleague who was sent the address
        flow = card(page, "Flow")
        expect(flow.locator(".annotation")).to_contain_text(["High flow"])
        expect(flow.locator(".xtick").first).to_contain_text(f"{burst:%a} {burst.day} {burst:%b}")
        expect(tap(page, "Flow", 0.5)).to_contain_text(
            f"Measured{noon['flow']:.0f} m³/hAlertHigh flow"
        )
        page.reload()
    press(page, "Download")
    page.get_by_label("What").select_option("Measured flow")
    page.get_by_label("Unit").select_option("L/s")
    page.get_by_label("Format").select_option("CSV")
    with page.expect_download() as saved:
        press(page, "Download")
    rows = pd.read_csv(saved.value.path())
    assert rows["time"][0].startswith(f"{burst}T00:00")
    assert rows["measured"].max() > 100 / 3.6


def test_a_year_is_drawn_from_daily_means(api, burst, visit, expect):
    page = visit(api.base_url, "zone=hill")
    with page.expect_response(re.compile("demand/chart.*step=day")):
        press(page, "Year")
    expect(card(page, "Flow")).to_contain_text("Lowest to highest")
    expect(tap(page, "Flow", 0.9)).to_contain_text("Range")
    assert any(label.startswith("Jul") for label in ticks(page))


def test_a_period_is_excluded_and_taken_back(api, burst, visit, expect):
    page = visit(api.base_url, "zone=hill")
    go_to(page, burst)
    press(page, "Exclude")
    page.get_by_label("From", exact=True).fill(f"{burst}T16:00")
    page.get_by_label("Reason").fill(MARKUP)
    page.get_by_label("What happened").select_option("The meter was wrong")
    press(page, "Exclude")
    expect(card(page, "Flow").get_by_text(MARKUP)).to_be_visible()
    expect(card(page, "Flow").locator(".annotation")).to_contain_text(["Excluded"])
    (stored,) = ok(api.get("/v1/zones/hill/exclusions"))["exclusions"]
    assert stored["cause"] == "meter_fault"
    assert pd.Timestamp(stored["start"]) == pd.Timestamp(f"{burst}T16:00", tz=TIMEZONE)
    for _ in range(2):
        press(page, "Take back")
    expect(card(page, "Flow").get_by_text(MARKUP)).to_be_hidden()
    assert ok(api.get("/v1/zones/hill/exclusions"))["exclusions"] == []


def test_each_tap_gives_its_own_value(api, burst, visit, expect):
    page = visit(api.base_url, "zone=hill", viewport=PHONE)
    days = ok(api.get("/v1/zones/hill/forecast"))["days"]
    for row, hour in ((1, 6), (5, 18)):
        tip = tap(page, "The week ahead", (hour + 0.5) / 24, (row + 0.5) / 7)
        expect(tip).to_contain_text(re.compile(f"{days[row]['weekday'][:3].title()}.* {hour:02}:"))
    last = ok(api.get("/v1/zones/hill/accuracy"))["by_date"][-1]
    expect(tap(page, "Accuracy", 0.92)).to_contain_text(f"Error{last['error']:.1f}%")
    first = tap(page, "Night flow", 0.2).inner_text()
    expect(tap(page, "Night flow", 0.8)).not_to_contain_text(first.splitlines()[0])
    expect(page.locator(".readout:visible")).to_have_count(1)
    assert not overflows(page)


def test_accuracy_has_its_period_its_days_ahead_and_the_corrections_effect(
    api, burst, visit, expect
):
    found = ok(api.get("/v1/zones/hill/accuracy"))
    shown = card(visit(api.base_url, "zone=hill"), "Accuracy")
    first = pd.Timestamp(found["by_date"][0]["date"])
    expect(shown).to_contain_text(f"{first.day} {first:%b} to")
    expect(shown.locator("td").nth(1)).to_have_text(f"{found['by_lead'][1]['error']:.1f}")
    expect(shown).to_contain_text(f"{found['correction']['error_without']:.1f}% without, over 3")


def test_a_download_of_days_has_the_week_on_the_screen(api, burst, visit, expect):
    page = visit(api.base_url, "zone=hill")
    press(page, "Download")
    page.get_by_label("Step").select_option("1 day")
    page.get_by_label("Format").select_option("CSV")
    with page.expect_download() as saved:
        press(page, "Download")
    rows = pd.read_csv(saved.value.path())
    texts = card(page, "The week ahead").locator(".days li > :last-child").all_inner_texts()
    shown = [float(text.split()[0].replace(",", "")) for text in texts]
    assert list(rows["volume_m3"]) == pytest.approx(shown, rel=0.005)  # a slot may pass meanwhile


def test_a_group_shows_the_sum_of_its_zones(api, burst, visit, expect):
    trained_zone(api, "vale", slot_of(clock.now()), 7, step=HOUR, seed=1, groups=["plant"])
    page = visit(api.base_url, "page=groups", viewport=PHONE)
    page.get_by_role("link", name="plant").click()
    shown = float(figure(page, "Tomorrow").inner_text().replace(",", ""))
    days = [ok(api.get(f"/v1/zones/{zone}/forecast"))["days"] for zone in ("hill", "vale")]
    assert shown == pytest.approx(sum(week[1]["volume"] for week in days), rel=0.005)
    expect(tap(page, "Total flow", 0.5)).to_contain_text("80% band")
    assert not overflows(page)
