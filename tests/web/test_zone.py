import re

import pandas as pd
import pytest

from app import clock
from app.core.time import DAY, HOUR, SLOT, slot_of
from app.service.alerting import live_round
from app.service.catalog import keys
from tests.support import ZONE, at, ok, post, simulated, trained_zone
from tests.web.pages import (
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
    peak = days[1]["peak"]
    expect(figure(page, "Tomorrow's peak")).to_have_text(f"{peak['flow']:.3g}")
    expect(page.get_by_text(f"At {peak['time'][11:16]}", exact=True)).to_be_visible()
    expect(card(page, "The week ahead").get_by_text(MARKUP)).to_be_visible()
    expect(card(page, "Left out of learning")).to_contain_text("Flat run · 4 h")
    expect(card(page, "Night flow").locator(".point").first).to_be_visible()
    page.get_by_text("How the forecast is corrected").click()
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
    with page.expect_response("**/demand/chart*"):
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
    week = card(page, "The week ahead")
    expect(week).to_contain_text(f"{24 + offsets[0] - offsets[1]} hours")
    expect(week).to_contain_text("Clocks go")
    box = card(page, "Flow").locator(".nsewdrag").bounding_box()
    for side, offset in ((0.47, offsets[0]), (0.53, offsets[1])):
        page.mouse.move(box["x"] + side * box["width"], box["y"] + 50, steps=2)
        expect(card(page, "Flow").locator(".readout")).to_contain_text(f"UTC+0{offset}:00")


def test_an_old_reading_is_not_shown_as_the_flow_now(api, visit, name, expect):
    trained_zone(api, name, slot_of(clock.now()) - 3 * DAY, days=5, step=HOUR)
    page = visit(api.base_url, f"zone={name}")
    expect(page.get_by_text("The last usable reading came 3 days ago")).to_be_visible()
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


def test_the_flow_chart_waits_for_no_other_card_and_the_page_is_light(api, live, visit, expect):
    page = visit(api.base_url, "zone=none")
    page.get_by_text("no such zone").wait_for()
    held, asked = [], set()

    def keep(request):
        asked.add(request.url)

    page.route(re.compile("/accuracy|/night-flow"), lambda route: held.append(route))
    page.on("request", keep)
    visit(api.base_url, "zone=live")
    ticks(page)
    expect(card(page, "Accuracy")).to_contain_text("Loading")
    for route in held:
        route.continue_()
    page.unroute_all()
    expect(page.locator(".loading:visible")).to_have_count(0)
    page.remove_listener("request", keep)
    sizes = {url: len(api.get(url).content) for url in asked if "/v1/" in url}
    assert 50_000 < sum(sizes.values()) < 135_000, sizes


def test_today_is_what_was_measured_and_the_forecast_for_the_rest(api, visit, name, expect):
    end = at("2025-06-10T15:00+02:00")
    trained_zone(api, name, end - 9 * HOUR, days=7, step=HOUR)
    times, flows = simulated(end, 9 / 24, step=HOUR)
    post(api, name, times, flows + 108)
    days = {"step": "day", "format": "json"}
    (past,) = ok(api.get(f"/v1/zones/{name}/demand/export", params=days | {"start": "2025-06-10"}))
    rest = ok(api.get(f"/v1/zones/{name}/forecast/export", params=days | {"start": "latest"}))[0]
    page = visit(api.base_url, f"zone={name}")
    assert past["minutes"] == 15 * 60
    expect(figure(page, "First day")).to_have_text(f"{past['volume_m3'] + rest['volume_m3']:,.0f}")


def test_gallons_and_small_flows_are_readable(api, live, visit, expect):
    settings = ok(api.get("/v1/zones/live"))
    tomorrow = ok(api.get("/v1/zones/live/forecast"))["days"][1]
    kept = ZONE | {"days_off": settings["days_off"]}
    ok(api.put("/v1/zones/live", json=kept | {"unit": "gpm"}))
    page = visit(api.base_url, "zone=live")
    expect(page.locator(".figure", has_text="Tomorrow").first).to_contain_text(" gal")
    gallons = float(figure(page, "Tomorrow").inner_text().replace(",", ""))
    assert gallons == pytest.approx(tomorrow["volume"] * 264.172, rel=0.01)
    ok(api.put("/v1/zones/live", json=kept | {"unit": "m3/s"}))
    refresh(page)
    expect(figure(page, "Tomorrow's peak")).to_have_text(re.compile(r"^0\.0[1-9]\d\d$"))
    ok(api.put("/v1/zones/live", json=kept))


def test_a_long_gap_and_a_failure_are_not_called_clean(api, visit, name, expect):
    ok(api.put(f"/v1/zones/{name}", json=ZONE | {"meters": {f"{name} a": 1, f"{name} b": 1}}))
    times, flows = simulated(slot_of(clock.now()), 12)
    sent = (times < times[-1] - 8 * DAY) | (times > times[-1] - 3 * HOUR)
    post(api, f"{name} a", times, flows)
    post(api, f"{name} b", times[sent], flows[sent])
    page = visit(api.base_url, f"zone={name}", failing=[500])
    expect(card(page, "Left out of learning")).to_contain_text(
        re.compile(r"1\.\d% of.*Gap · 7 days")
    )
    fault = {"status": 500, "json": {"detail": "The service has a fault."}}
    page.route("**/demand/chart*", lambda route: route.fulfill(**fault), times=1)
    page.reload()
    expect(page.get_by_text("The measured flow could not be loaded")).to_be_visible()
    expect(page.get_by_text("Nothing was left out")).to_be_hidden()
    press(page, "Try again")
    expect(card(page, "Left out of learning")).to_contain_text("Gap")


def test_a_stuck_value_is_not_the_flow_now(api, visit, name, expect):
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    times, flows = simulated(slot_of(clock.now()), 9)
    flows[-2 * 288 :] = 41.5
    post(api, name, times, flows)
    ok(api.post(f"/v1/zones/{name}/train", params={"wait": True}))
    page = visit(api.base_url, f"zone={name}")
    expect(page.get_by_text("A meter is stuck. Last: 41.5")).to_be_visible()
    expect(figure(page, "Flow now")).to_have_text("–")
    expect(page.get_by_text("silent or stuck since then")).to_be_visible()


def test_figures_follow_an_upload_before_the_scheduler_does(api, visit, name, expect):
    now = slot_of(clock.now())
    trained_zone(api, name, now - HOUR, days=5)
    live_round.detect_zone(api.runtime.database, name, clock.now())
    post(api, name, [now - 2 * SLOT, now - SLOT], [60.1, 61.2])
    page = visit(api.base_url, f"zone={name}")
    expect(figure(page, "Flow now")).to_have_text("61.2")
    expect(figure(page, "Against forecast")).to_have_text("–")
    expect(figure(page, "Newest reading")).to_contain_text("min ago")


def test_a_unit_changed_elsewhere_shows_at_the_next_refresh(api, visit, name, expect):
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    post(api, name, [slot_of(clock.now()) - n * SLOT for n in (3, 2, 1)], [35, 37, 36])
    page = visit(api.base_url, f"zone={name}")
    expect(figure(page, "Flow now")).to_have_text("36.0")
    ok(api.put(f"/v1/zones/{name}", json=ZONE | {"unit": "L/s"}))
    with page.expect_response("**/demand/chart*"):
        refresh(page)
    expect(figure(page, "Flow now")).to_have_text("10.0")


def test_downloads_are_the_apis_files(api, live, visit):
    page = visit(api.base_url, "zone=live")
    press(page, "Download")
    page.get_by_label("What").select_option("Measured flow")
    page.get_by_label("First day").fill("2025-01-01")
    page.get_by_label("Last day").fill("2025-12-31")
    page.get_by_label("Step").select_option("1 day")
    page.get_by_label("Format").select_option("CSV")
    with page.expect_download() as saved, page.expect_request("**/export*") as request:
        press(page, "Download")
    assert saved.value.suggested_filename == "live-demand.csv"
    assert saved.value.path().read_bytes() == api.get(request.value.url).content
    assert len(pd.read_csv(saved.value.path())) == 365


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
    page.get_by_text("How the forecast is corrected").click()
    label = card(page, "Flow").locator(".xtick text").first
    light = label.evaluate("(node) => node.style.fill")
    press(page, "Switch between light and dark")
    expect(label).not_to_have_css("fill", light)
    expect(card(page, "Correction").get_by_role("button", name="Sun")).to_be_visible()
    assert not overflows(page)
    page.set_viewport_size(WALL)
    expect(label).to_have_css("font-size", re.compile(r"^1[89]\b"))
    assert not overflows(page)


def test_a_model_that_failed_validation_is_not_shown_as_good(api, name, visit, expect):
    ok(api.put(f"/v1/zones/{name}", json=ZONE | {"method": "classic"}))
    times, values = simulated(at("2026-03-26"), 56, step=HOUR)
    rota = 150 * (times // HOUR % 24 // 3 == times // DAY % 7)  # which `classic` cannot tell
    post(api, name, times, values + rota)
    assert not ok(api.post(f"/v1/zones/{name}/train", params={"wait": True}))["sound"]
    page = visit(api.base_url, f"zone={name}", failing=[409])
    expect(page.get_by_text("its model failed validation")).to_be_visible()
