"""The page of all zones, for a utility that has a thousand."""

import re

import pytest

from app import clock
from app.core.time import HOUR
from app.service.catalog import keys, zones
from app.service.catalog.schemas import ZoneSettings
from app.store.catalog import zones as stored_zones
from tests.support import ZONE, iso, ok
from tests.web.pages import PHONE, WALL, add_alert, card, overflows, press, refresh

WORST = {
    "zone 900": "High flow",
    "zone 800": "Silent meter",
    "zone 700": "High flow, seen",
    "zone 650": "High flow, ended",
    "zone 350": "High flowMuted",
    "zone 600": "Late readings",
    "zone 610": "Not checkedA meter is stuck",
    "zone 500": "No forecast",
    "zone 550": "Fault",
    "zone 400": "Muted",
    "zone 300": "Normal",
    "zone 1": "Normal",
    "zone 2": "Normal",
}


def note(api, changes, checked=None):
    """Store what the live round would have found in each of these zones."""
    usual = {"flow": 102, "expected": 100, "today": 2400, "tomorrow": 2500, "error": 3.14}
    usual["newest_reading"] = clock.now()
    checked = checked or clock.now() + HOUR  # however long the tests take
    database = api.runtime.database
    ids = {row.name: row.id for row in zones.every(database)}
    with database.write() as connection:
        for name, changed in changes.items():
            stored_zones.note(connection, ids[name], status=usual | changed, detected_at=checked)


@pytest.fixture(scope="module", autouse=True)
def utility(api):
    names = [f"zone {number}" for number in range(1, 1001)]
    for name in names:
        zones.put(api.runtime.database, name, ZoneSettings(**ZONE))
    unusual = {
        "zone 600": {"newest_reading": clock.now() - 5 * HOUR},
        "zone 500": {"today": None, "tomorrow": None, "expected": None},
        "zone 550": {"problem": "Judging this zone failed."},
        "zone 610": {"unchecked": "meter_stuck"},
        "zone 300": {"flow": 65},
    }
    note(api, {name: {} for name in names} | unusual)
    add_alert(api, "zone 900", "high_flow")
    add_alert(api, "zone 800", "meter_silent")
    add_alert(api, "zone 700", "high_flow", acknowledged=clock.now())
    add_alert(api, "zone 650", "high_flow", ended=clock.now())
    add_alert(api, "zone 350", "high_flow")
    for name in ("zone 350", "zone 400"):
        ok(api.put(f"/v1/zones/{name}/mute", json={"until": iso(clock.now() + 9 * HOUR)}))


def test_the_worst_come_first_and_each_state_has_words(api, visit, expect):
    page = visit(api.base_url)
    expect(page.get_by_role("heading", level=1)).to_have_text("3 zones with an alert")
    assert page.locator("tbody th").all_inner_texts()[: len(WORST)] == list(WORST)
    assert page.locator("tbody .state").all_text_contents()[: len(WORST)] == list(WORST.values())
    figures = page.get_by_role("row", name="zone 300").locator("[data-label]").all_text_contents()
    assert figures[:5] == ["65.0 m³/h", "−35%", "2,400 m³", "2,500 m³", "3.1%"]
    stuck = page.get_by_role("row", name="zone 610").locator("[data-label]").all_text_contents()
    assert stuck[:2] == ["102 m³/h old", "–"]
    expect(page.locator("#tally")).to_have_text("2 new alerts")
    expect(page.locator(".spotlight h2")).to_have_text(["zone 900", "zone 800"])
    page.set_viewport_size(PHONE)
    assert not overflows(page)


def test_a_zone_with_a_fault_says_what_it_is(api, visit, expect):
    page = visit(api.base_url, "zone=zone+550")
    expect(page.get_by_text("Judging this zone failed.")).to_be_visible()


def test_any_zone_can_be_found(api, visit, expect):
    page = visit(api.base_url)
    expect(card(page, "Zones")).to_contain_text("250 of 1,000 zones")
    press(page, "Show more")
    expect(page.locator("tbody tr")).to_have_count(1000)
    page.get_by_label("State").select_option(label="Late readings (1)")
    expect(page.locator("tbody th")).to_have_text(["zone 600"])
    page.get_by_label("State").select_option(label="Any state")
    for wanted, found in (("south", []), ("%", []), ("ZONE 999", ["zone 999"])):
        page.get_by_label("Filter zones").fill(wanted)
        expect(page.locator("tbody th")).to_have_text(found)
    for key in ["Tab"] * 6 + ["Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text("zone 999")
    page.go_back()
    expect(page.locator("tbody th")).to_have_text(["zone 999"])


@pytest.mark.parametrize("address", ["", "zone=zone+550"])
def test_a_refresh_asks_for_no_list_of_all_zones(api, visit, address):
    page, asked = visit(api.base_url, address), []
    page.get_by_text("Live", exact=True).wait_for()
    page.on("request", lambda request: asked.append(request.url))
    with page.expect_request(re.compile(r"/overview\?")):
        refresh(page)
    lists = [url for url in asked if re.search(r"/(overview|zones)\?", url)]
    assert all(re.search("limit=|zone=", url) for url in lists)


def test_the_focus_stays_on_a_zone_whose_figures_change(api, visit, expect):
    page = visit(api.base_url)
    row = page.get_by_role("row", name="zone 40 Normal")
    row.get_by_role("link").focus()
    note(api, {"zone 40": {"flow": 111}})
    refresh(page)
    expect(row).to_contain_text("+11%")
    expect(row.get_by_role("link")).to_be_focused()


def test_a_key_sees_its_own_zones_and_calm_ones_need_no_plotly(api, visit, name, expect):
    key = keys.create(api.runtime.database, name, "read", ["zone 1", "zone 2"])
    page = visit(api.base_url, key=key)
    expect(page.locator("tbody th")).to_have_text(["zone 1", "zone 2"])
    expect(page.get_by_role("heading", level=1)).to_have_text("No alerts")
    expect(page.get_by_role("button", name="Add a zone")).to_be_hidden()
    assert not page.locator("script[src*=plotly]").count()


def limited_to(api, name, numbers, role="read"):
    return keys.create(api.runtime.database, name, role, [f"zone {number}" for number in numbers])


def test_a_wall_shows_all_of_60_zones_beside_their_alerts(api, visit, name, expect):
    key = limited_to(api, name, [*range(843, 901), 650, 800])
    page = visit(api.base_url, "view=tiles", key=key, viewport=WALL)
    expect(page.locator("tbody tr")).to_have_count(60)
    expect(page.locator("tbody tr").last).to_be_in_viewport(ratio=1)


def test_a_muted_zone_is_marked_and_its_alert_is_not_red(api, visit, name, expect):
    page = visit(api.base_url, key=limited_to(api, name, [1, 350]))
    expect(page.get_by_role("heading", level=1)).to_have_text("1 muted zone with an alert")
    expect(card(page, "zone 350")).to_contain_text("Muted until")
    expect(page.locator(".danger")).to_have_count(0)


def test_an_ended_burst_stays_until_it_is_seen(api, visit, name, expect):
    add_alert(api, "zone 990", "high_flow", ended=clock.now())
    for _ in range(12):
        add_alert(api, "zone 990", "meter_silent", raised=clock.now(), ended=clock.now())
    page = visit(api.base_url, key=limited_to(api, name, [990], "operate"))
    expect(card(page, "Ended unseen")).to_contain_text("zone 990 · High flow from")
    press(page, "Mark as seen")
    press(page, "Mark as seen")
    expect(page.get_by_role("heading", level=1)).to_have_text("No alerts")
    expect(card(page, "Ended unseen")).to_be_hidden()


def test_a_wall_says_when_nothing_is_checked_and_why(api, visit, name, expect):
    calm = {"zone 991": {}, "zone 992": {}}
    page = visit(api.base_url, key=limited_to(api, name, [991, 992]))
    expect(page.locator("#updated")).to_have_text("Live")
    note(api, calm, checked=clock.now() - HOUR)
    refresh(page)
    expect(page.get_by_role("heading", level=1)).to_have_text("No zone is being checked")
    expect(page.locator("#updated")).to_have_text("Not checking")
    expect(page.locator("main")).to_contain_text("DIURNAL_SCHEDULER")
    assert not re.search("live|no alerts|normal", page.inner_text("body"), re.IGNORECASE)

    note(api, calm | {"zone 992": {"unchecked": "too_little_history"}})
    refresh(page)
    expect(page.get_by_role("heading", level=1)).to_have_text("No alerts in the 1 checked zone")
    expect(page.get_by_role("row", name="zone 992")).to_contain_text("Too few days of readings")
