"""The page of all zones, for a utility that has a thousand."""

import pytest

from app import clock
from app.core.time import HOUR
from app.service.catalog import keys, zones
from app.service.catalog.schemas import ZoneSettings
from app.store import zones as stored_zones
from tests.support import ZONE, iso, ok
from tests.web.pages import PHONE, add_alert, card, overflows, press, refresh

WORST = {
    "zone 900": "High flow",
    "zone 800": "Silent meter",
    "zone 700": "High flow, seen",
    "zone 600": "Late readings",
    "zone 500": "No forecast",
    "zone 550": "Fault",
    "zone 400": "Muted",
    "zone 300": "Normal",
    "zone 1": "Normal",
    "zone 2": "Normal",
}


def note(api, changes):
    """Store what the live round would have found in each of these zones."""
    usual = {"flow": 102, "expected": 100, "today": 2400, "tomorrow": 2500, "error": 3.14}
    usual["newest_reading"] = clock.now()
    database = api.runtime.database
    ids = {row.name: row.id for row in zones.every(database)}
    with database.write() as connection:
        for name, changed in changes.items():
            stored_zones.note(connection, ids[name], status=usual | changed)


@pytest.fixture(scope="module", autouse=True)
def utility(api):
    names = [f"zone {number}" for number in range(1, 1001)]
    for name in names:
        zones.put(api.runtime.database, name, ZoneSettings(**ZONE))
    unusual = {
        "zone 600": {"newest_reading": clock.now() - 5 * HOUR},
        "zone 500": {"today": None, "tomorrow": None, "expected": None},
        "zone 550": {"problem": "Judging this zone failed."},
        "zone 300": {"flow": 65},
    }
    note(api, {name: {} for name in names} | unusual)
    add_alert(api, "zone 900", "high_flow")
    add_alert(api, "zone 800", "meter_silent")
    add_alert(api, "zone 700", "high_flow", acknowledged=clock.now())
    ok(api.put("/v1/zones/zone 400/mute", json={"until": iso(clock.now() + 9 * HOUR)}))


def test_the_worst_come_first_and_each_state_has_words(api, visit, expect):
    page = visit(api.base_url)
    expect(page.get_by_role("heading", level=1)).to_have_text("3 zones with an alert")
    assert page.locator("tbody th").all_inner_texts()[: len(WORST)] == list(WORST)
    assert page.locator("tbody .state").all_inner_texts()[: len(WORST)] == list(WORST.values())
    figures = page.get_by_role("row", name="zone 300").locator("[data-label]").all_text_contents()
    assert figures[:5] == ["65.0 m³/h", "−35%", "2,400 m³", "2,500 m³", "3.1%"]
    expect(page.locator(".spotlight h2")).to_have_text(["zone 900", "zone 800"])
    page.set_viewport_size(PHONE)
    assert not overflows(page)


def test_a_zone_with_a_fault_says_what_it_is(api, visit, expect):
    page = visit(api.base_url, "zone=zone+550")
    expect(page.get_by_text("Judging this zone failed.")).to_be_visible()


def test_any_zone_can_be_found(api, visit, expect):
    page = visit(api.base_url)
    expect(card(page, "Zones")).to_contain_text("50 of 1,000 zones")
    press(page, "Show more")
    expect(page.locator("tbody tr")).to_have_count(250)
    for wanted, found in (("LATE", ["zone 600"]), ("south", []), ("zone 999", ["zone 999"])):
        page.get_by_label("Filter zones").fill(wanted)
        expect(page.locator("tbody th")).to_have_text(found)
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text("zone 999")
    page.go_back()
    expect(page.locator("tbody th")).to_have_text(["zone 999"])


def test_the_focus_stays_on_a_zone_whose_figures_change(api, visit, expect):
    page = visit(api.base_url)
    row = page.get_by_role("row", name="zone 20 ")
    row.get_by_role("link").focus()
    note(api, {"zone 20": {"flow": 111}})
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
