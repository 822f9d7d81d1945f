import re

import pandas as pd
import pytest

from app import clock
from app.core.time import DAY, HOUR, SLOT, slot_of
from app.service.alerting import live_round
from app.service.catalog import keys
from tests.support import ZONE, at, ok, post, simulated, trained_zone
from tests.web.pages import (
    BLANK,
    MARKUP,
    PHONE,
    WALL,
    card,
    figure,
    overflows,
    press,
    refresh,
    tab_to,
    ticks,
)


@pytest.fixture(scope="module")
def live(api):
    """A zone with a stuck meter two days ago, and a day off whose name is markup."""
    end = slot_of(clock.now()) - HOUR
    times, flows = simulated(end, 15)
    flows[-700:-650] = flows[-700]
    tomorrow = pd.Timestamp(end + DAY, unit="ms").date().isoformat()
    ok(api.put("/v1/zones/live", json=ZONE | {"days_off": {tomorrow: MARKUP}}))
    post(api, "live", times, flows)
    ok(api.post("/v1/zones/live/train", params={"wait": True}))
    return end


def test_a_zone_shows_what_the_api_says(api, live, visit, expect):
    page = visit(api.base_url, "zone=live")
    days = ok(api.get("/v1/zones/live/forecast"))["days"]
    expect(figure(page, "Tomorrow")).to_have_text(f"{days[1]['volume']:,.0f}")
    expect(card(page, "The week ahead").get_by_text(MARKUP)).to_be_visible()
    expect(card(page, "Left out of learning")).to_contain_text("Flat run · 4 h")
    expect(card(page, "Night flow").locator(".point").first).to_be_visible()
    press(page, days[3]["weekday"][:3].title())
    shown = page.locator(".weights li > :last-child").all_text_contents()
    assert [float(text.replace("−", "-")) for text in shown] == pytest.approx(
        days[3]["weights"], abs=0.006
    )
    assert not page.locator("main img, main [onerror]").count()


def test_the_keyboard_reaches_what_cleaning_left_out(api, live, visit, expect):
    page = visit(api.base_url, "zone=live")
    ticks(page)
    tab_to(page, page.locator("#show-flat"))
    page.keyboard.press("Enter")
    expect(card(page, "Flow").get_by_text("Left out")).to_be_in_viewport()
    expect(card(page, "Flow").locator(".point").first).to_be_visible()


def test_a_refresh_brings_new_readings_and_keeps_zoom_and_focus(api, live, visit, expect):
    page = visit(api.base_url, "zone=live")
    week = ticks(page)
    box = card(page, "Flow").locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 90, box["y"] + 50, steps=3)
    page.mouse.up()
    expect(card(page, "Flow").locator(".xtick")).not_to_have_text(week)
    zoomed = ticks(page)
    page.get_by_role("button", name="Download").focus()

    post(api, "live", [live], [77.7])
    live_round.detect_zone(api.runtime.database, "live", clock.now())
    with page.expect_response("**/demand*"):
        refresh(page)
    expect(figure(page, "Flow now")).to_have_text("77.7")
    assert ticks(page) == zoomed
    expect(page.get_by_role("button", name="Download")).to_be_focused()


@pytest.mark.parametrize(
    ("change", "hours", "offsets"),
    [
        ("2024-10-27T01:00Z", "01:00 02:00 02:00 03:00", (2, 1)),
        ("2024-03-31T01:00Z", "01:00 03:00 04:00", (1, 2)),
    ],
)
def test_time_runs_on_the_zones_clock_as_it_changes(
    api, visit, name, expect, change, hours, offsets
):
    trained_zone(api, name, at(change), days=5, step=3 * SLOT)
    page = visit(api.base_url, f"zone={name}")
    press(page, "2 days")
    for _ in range(2):
        press(page, "Zoom in")
    expect(card(page, "Flow").locator(".xaxislayer-above")).to_contain_text(hours.replace(" ", ""))
    box = card(page, "Flow").locator(".nsewdrag").bounding_box()
    for side, offset in ((0.47, offsets[0]), (0.53, offsets[1])):
        page.mouse.move(box["x"] + side * box["width"], box["y"] + 50, steps=2)
        expect(card(page, "Flow").locator(".readout")).to_contain_text(f"UTC+0{offset}:00")


def test_an_old_reading_is_not_shown_as_the_flow_now(api, visit, name, expect):
    trained_zone(api, name, slot_of(clock.now()) - 3 * DAY, days=5, step=HOUR)
    page = visit(api.base_url, f"zone={name}")
    expect(page.get_by_text("The newest reading came 3 days ago")).to_be_visible()
    expect(figure(page, "Flow now")).to_have_text("–")


def test_nor_is_the_last_flow_before_a_gap(api, visit, name, expect):
    ok(api.put(f"/v1/zones/{name}", json=ZONE | {"meters": {f"{name} in": 1, f"{name} out": -1}}))
    now = slot_of(clock.now())
    for meter, last in (("in", now - HOUR), ("out", now - SLOT)):
        times, flows = simulated(now - DAY, 1)
        post(api, f"{name} {meter}", [*times, last], [*flows, 50])
    live_round.detect_zone(api.runtime.database, name, clock.now())
    page = visit(api.base_url, f"zone={name}")
    expect(figure(page, "Newest reading")).to_contain_text("1 h")
    expect(figure(page, "Flow now")).to_have_text("–")


def test_no_request_waits_for_the_forecast(api, visit, name):
    trained_zone(api, name, slot_of(clock.now()) - HOUR, days=5, step=HOUR)
    live_round.detect_zone(api.runtime.database, name, clock.now())
    page = visit(api.base_url, "zone=none")
    page.get_by_text("no such zone").wait_for()
    page.route("**/forecast/series?", lambda route: None)  # never answered
    with (
        page.expect_request("**/plotly.js"),
        page.expect_request("**/forecast?"),
        page.expect_request("**/accuracy?"),
        page.expect_request("**/forecast/series?start=*"),
    ):
        visit(api.base_url, f"zone={name}")
    page.goto(BLANK)
    page.unroute_all()


def test_a_unit_changed_elsewhere_shows_at_the_next_refresh(api, visit, name, expect):
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    post(api, name, [slot_of(clock.now()) - n * SLOT for n in (3, 2, 1)], [35, 37, 36])
    page = visit(api.base_url, f"zone={name}")
    expect(figure(page, "Flow now")).to_have_text("36.0")
    ok(api.put(f"/v1/zones/{name}", json=ZONE | {"unit": "L/s"}))
    with page.expect_response("**/demand*"):
        refresh(page)
    expect(figure(page, "Flow now")).to_have_text("10.0")


def test_downloads_are_the_apis_files(api, live, visit):
    page = visit(api.base_url, "zone=live")
    press(page, "Download")
    page.get_by_label("What").select_option("Cleaned demand, last year")
    page.get_by_label("Step").select_option("1 day")
    page.get_by_label("Format").select_option("CSV")
    with page.expect_download() as saved, page.expect_request("**/export*") as request:
        press(page, "Download")
    assert saved.value.suggested_filename == "live-demand.csv"
    assert saved.value.path().read_bytes() == api.get(request.value.url).content
    assert len(pd.read_csv(saved.value.path())) >= 365


def test_settings_change_only_what_was_edited(api, visit, name, expect):
    extra = {"sensitivity": 2, "subdivision": "RM", "meters": {"a": 1, "b": -0.5}}
    before = ok(api.put(f"/v1/zones/{name}", json=ZONE | extra))
    page = visit(api.base_url, f"zone={name}", failing=[404])  # a refresh may cross the deletion
    press(page, "Settings")
    page.get_by_label("Unit").select_option("L/s")
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert ok(api.get(f"/v1/zones/{name}")) == before | {"unit": "L/s"}
    for label in ("Settings", "Delete zone", "Delete"):
        press(page, label)
    expect(card(page, "Zones").or_(page.get_by_text("Add your first zone"))).to_be_visible()
    assert api.get(f"/v1/zones/{name}").status_code == 404


@pytest.mark.parametrize(
    ("role", "offered"), [("read", ["Download"]), ("operate", ["Mute", "Download"])]
)
def test_a_key_is_offered_only_what_it_may_do(api, live, visit, name, expect, role, offered):
    page = visit(api.base_url, "zone=live", key=keys.create(api.runtime.database, name, role))
    expect(page.locator(".heading button")).to_have_text(offered)


def test_muting_lasts_until_it_is_undone(api, live, visit, expect):
    page = visit(api.base_url, "zone=live")
    press(page, "Mute")
    page.get_by_role("combobox").select_option("8 hours")
    press(page, "Mute")
    expect(page.get_by_text("Muted until")).to_be_visible()
    (zone,) = (zone for zone in ok(api.get("/v1/overview"))["zones"] if zone["id"] == "live")
    assert 7 * HOUR < at(zone["muted_until"]) - clock.now() < 9 * HOUR
    for _ in range(2):
        press(page, "Unmute")
    expect(page.get_by_text("Muted until")).to_be_hidden()


def test_it_fits_a_phone_and_a_wall_and_its_charts_follow_the_theme(api, live, visit, expect):
    page = visit(api.base_url, "zone=live", viewport=PHONE)
    label = card(page, "Flow").locator(".xtick text").first
    light = label.evaluate("(node) => node.style.fill")
    press(page, "Switch between light and dark")
    expect(label).not_to_have_css("fill", light)
    assert not overflows(page)
    page.set_viewport_size(WALL)
    expect(label).to_have_css("font-size", re.compile(r"^1[89]\b"))
    assert not overflows(page)
