"""What an operator does when a zone stops behaving as forecast."""

import re
import subprocess
from urllib.parse import quote

import pandas as pd
import pytest

from app import clock
from app.core.time import DAY, HOUR, slot_of
from app.service.catalog import keys
from tests.support import DIURNAL, ZONE, at, free_port, iso, ok, post, simulated, trained_zone
from tests.web.pages import BLANK, MARKUP, PHONE, add_alert, card, overflows, press, refresh, tab_to


@pytest.fixture
def zone(api, name):
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    return name


def held(api, zone, what="alerts"):
    return ok(api.get(f"/v1/zones/{zone}/{what}"))[what]


def test_the_demos_link_signs_in_and_shows_a_burst(visit, expect):
    command = [DIURNAL, "demo", "--port", str(free_port())]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            link = next(line for line in demo.stdout if "#key=" in line)
            base, key = re.search(r"(http\S+)#key=(\S+)", link).groups()
            page = visit(base, key=key)
            expect(page.locator(".spotlight")).to_contain_text("This may be a burst")
            assert key not in page.url
            page.locator(".spotlight h2 a").first.click()
            expect(card(page, "Flow").get_by_text("High flow")).to_be_visible()
            expect(card(page, "Accuracy").locator(".point").first).to_be_visible()
            page.goto(BLANK)
        finally:
            demo.terminate()


def test_a_new_alert_arrives_and_is_acknowledged_by_keyboard(api, zone, visit, expect):
    page = visit(api.base_url, f"zone={zone}")
    expect(page.get_by_role("heading", name=zone)).to_be_visible()
    alert = add_alert(api, zone, "high_flow")
    refresh(page)
    expect(page.get_by_text("High flow: 12.0 m³/h above the forecast on average")).to_be_visible()
    expect(page).to_have_title(re.compile(rf"^\(\d+\) {zone}"))

    tab_to(page, page.get_by_role("button", name="Acknowledge"))
    page.keyboard.press("Enter")
    page.keyboard.type(MARKUP)
    ok(api.post(f"/v1/zones/{zone}/alerts/{alert}/acknowledge", json={"note": "A colleague's"}))
    refresh(page)
    expect(page.locator(".notes q")).to_have_text("A colleague's")
    for key in ("Tab", "Space", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Add a note")).to_be_focused()
    expect(page.locator(".notes q")).to_have_text(["A colleague's", MARKUP])
    expect(page.locator(".notes li").last).to_contain_text(
        re.compile(r"\d:\d\d, DIURNAL_ADMIN_KEY")
    )
    assert [alert["note"] for alert in held(api, zone)] == [MARKUP]
    assert len(held(api, zone, "exclusions")) == 1


def test_acknowledging_without_a_note_keeps_a_colleagues(api, zone, visit, expect):
    alert = add_alert(api, zone, "high_flow")
    page = visit(api.base_url, f"zone={zone}")
    press(page, "Acknowledge")
    ok(api.post(f"/v1/zones/{zone}/alerts/{alert}/acknowledge", json={"note": "Crew sent"}))
    page.get_by_role("dialog").get_by_role("button", name="Acknowledge").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert held(api, zone)[0]["note"] == "Crew sent"


@pytest.mark.parametrize(("kind", "size"), [("high_flow", 12.0), ("low_flow", -12.0)])
def test_adding_a_note_keeps_the_mark_of_a_burst_until_it_is_unticked(
    api, zone, visit, expect, kind, size
):
    alert = add_alert(api, zone, kind, size=size)
    ok(api.post(f"/v1/zones/{zone}/alerts/{alert}/acknowledge", json={"burst": True}))
    marked = held(api, zone, "exclusions")
    page = visit(api.base_url, f"zone={zone}")
    press(page, "Add a note")
    page.get_by_label("Note", exact=True).fill("Crew sent")
    press(page, "Save")
    expect(page.locator(".notes")).to_contain_text("Crew sent")
    assert held(api, zone, "exclusions") == marked
    press(page, "Add a note")
    page.get_by_label("This is a burst").uncheck()
    press(page, "Save")
    expect(page.locator(".remark")).not_to_contain_text("as a burst")
    assert not held(api, zone, "exclusions")


@pytest.mark.parametrize("kind", ["level_shift", "night_flow"])
def test_a_lasting_change_ends_when_it_is_accepted(api, zone, visit, expect, kind):
    post(api, zone, *simulated(slot_of(clock.now()), 1, step=HOUR))
    add_alert(api, zone, kind)
    page = visit(api.base_url, f"zone={zone}")
    press(page, "Accept new level")
    press(page, "Accept")
    expect(card(page, "Past alerts")).to_contain_text("12.0 m³/h above")
    assert held(api, zone)[0]["ended"]


def test_a_rising_night_flow_says_what_points_to_the_season(api, zone, visit, expect):
    add_alert(api, zone, "night_flow", doubt="neighbours")
    page = visit(api.base_url, f"zone={zone}")
    expect(page.locator(".notice.danger")).to_contain_text("neighbours have risen too")


def test_of_several_alerts_the_chart_names_the_most_urgent(api, zone, visit, expect):
    post(api, zone, *simulated(slot_of(clock.now()), 0.5))
    for kind in ("night_flow", "high_flow", "meter_stuck"):
        add_alert(api, zone, kind)
    page = visit(api.base_url, f"zone={zone}")
    expect(card(page, "Flow").locator(".annotation-text")).to_have_text(["High flow"])
    expect(page.locator(".notice.danger")).to_have_count(3)


def test_a_reader_sees_an_alert_and_cannot_act_on_it(api, zone, visit, expect):
    add_alert(api, zone, "level_shift")
    page = visit(api.base_url, f"zone={zone}", key=keys.create(api.runtime.database, zone, "read"))
    expect(page.get_by_text("Level shift")).to_be_visible()
    expect(page.locator("main").get_by_role("button")).to_have_count(0)


def test_a_refusal_shows_in_the_dialog_and_the_note_stays(api, zone, visit, expect):
    add_alert(api, zone, "low_flow")
    page = visit(api.base_url, f"zone={zone}", failing=[404])
    press(page, "Acknowledge")
    page.get_by_label("Note", exact=True).fill("Valve 7")
    ok(api.delete(f"/v1/zones/{zone}"))
    press(page, "Acknowledge")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text(zone)
    expect(page.get_by_label("Note", exact=True)).to_have_value("Valve 7")


def test_a_name_of_markup_stays_text(api, visit, expect):
    ok(api.put(f"/v1/zones/{quote(MARKUP)}", json=ZONE))
    add_alert(api, MARKUP, "meter_silent")
    page = visit(api.base_url)
    card(page, "Zones").get_by_role("link", name=MARKUP).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page.get_by_text(f"Silent meter: {MARKUP}")).to_be_visible()
    assert not page.locator("main img, main [onerror]").count()


def test_a_sensitivity_is_replayed_and_then_used(api, visit, name, expect):
    trained_zone(api, name, slot_of(clock.now()), days=10, step=HOUR)
    page = visit(api.base_url, f"zone={name}")
    press(page, "Sensitivity")
    page.get_by_role("spinbutton").fill("4")
    with page.expect_request("**/replay*sensitivity=4") as request:
        press(page, "Replay")
    expect(page.get_by_role("dialog")).to_contain_text("at sensitivity 4")
    expect(page.locator("dialog li")).to_have_count(len(ok(api.get(request.value.url))["alerts"]))
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"Only \d of the 28 days"))
    press(page, "Use this sensitivity")
    expect(page.get_by_role("dialog")).to_contain_text("The sensitivity is now 4")
    press(page, "Close")
    press(page, "Sensitivity")
    expect(page.get_by_role("spinbutton")).to_have_value("4")
    assert ok(api.get(f"/v1/zones/{name}"))["sensitivity"] == 4


def test_a_burst_that_has_grown_shows_its_present_and_mean_size(api, zone, visit, expect):
    sizes = {"first_size": 20, "raised_size": 110, "present_size": 120, "size": 33}
    add_alert(api, zone, "high_flow", **sizes)
    banner = visit(api.base_url, f"zone={zone}").locator(".notice.danger")
    expect(banner).to_contain_text("120 m³/h above the forecast now, grown from 20.0 m³/h")
    expect(banner).to_contain_text("33.0 m³/h above the forecast on average, 34.0 m³ so far")


def test_a_mute_is_extended_from_its_end(api, zone, visit, expect):
    until = slot_of(clock.now()) + HOUR
    ok(api.put(f"/v1/zones/{zone}/mute", json={"until": iso(until)}))
    page = visit(api.base_url, f"zone={zone}")
    press(page, "Extend")
    page.get_by_role("combobox").select_option("8 hours")
    press(page, "Extend")
    expect(page.get_by_role("dialog")).to_be_hidden()
    [summary] = [row for row in ok(api.get("/v1/overview"))["zones"] if row["id"] == zone]
    assert at(summary["muted_until"]) == until + 8 * HOUR


def test_a_mute_shows_on_the_pages_of_meters_and_groups(api, zone, visit, expect):
    ok(api.put(f"/v1/zones/{zone}", json=ZONE | {"groups": [zone]}))
    ok(api.put(f"/v1/zones/{zone}-other", json=ZONE | {"groups": [zone]}))
    ok(api.put(f"/v1/zones/{zone}/mute", json={"until": iso(clock.now() + HOUR)}))
    page = visit(api.base_url, f"page=meters&meter={zone}")
    expect(page.get_by_role("row").filter(has_text=zone)).to_have_count(2)
    expect(page.get_by_text("Muted until")).to_have_count(1)
    page = visit(api.base_url, f"page=groups&group={zone}", failing=[409])
    expect(card(page, "Zones").get_by_text("Muted until")).to_have_count(1)


def test_a_withdrawn_alert_is_listed_as_such_and_needs_nobody(api, zone, visit, expect):
    add_alert(api, zone, "high_flow", ended=clock.now(), withdrawn=True, volume=None, seen=True)
    page = visit(api.base_url, f"page=alerts&zone={zone}")
    line = page.get_by_role("listitem").filter(has_text="High flow")
    expect(line).to_contain_text("Withdrawn: the readings were not right")
    expect(line.get_by_role("button")).to_have_count(0)


def test_the_overviews_chart_leaves_out_a_withdrawn_alert(api, zone, visit, expect):
    now = clock.now()
    post(api, zone, *simulated(slot_of(now), 0.5))
    add_alert(api, zone, "high_flow")
    over = {"began": now - 11 * HOUR, "ended": now - 10 * HOUR, "seen": True}
    add_alert(api, zone, "low_flow", withdrawn=True, **over)
    page = visit(api.base_url, key=keys.create(api.runtime.database, zone, "read", [zone]))
    expect(page.locator(".spotlight .annotation-text")).to_have_text(["High flow"])


def test_the_alerts_of_all_zones_are_filtered_and_exported(api, zone, visit, expect):
    long_ago = clock.now() - 60 * DAY
    add_alert(api, zone, "low_flow", size=-5, began=long_ago, ended=long_ago + HOUR)
    add_alert(api, zone, "high_flow")
    ok(api.put(f"/v1/zones/{zone}/mute", json={"until": iso(clock.now() + HOUR)}))
    page = visit(api.base_url, "page=alerts&zone=gone", viewport=PHONE)
    lines = card(page, "Alerts").locator(".lines > li")
    page.get_by_role("combobox", name="Zone").select_option(zone)
    expect(lines).to_have_text([re.compile("High flow.*Muted until")])
    assert not overflows(page)
    page.get_by_role("combobox", name="Period").select_option("Last year")
    expect(lines).to_have_count(2)
    page.get_by_role("combobox", name="Kind").select_option("Low flow")
    page.reload()
    expect(lines).to_have_text([re.compile("Low flow")])

    press(page, "Download")
    page.get_by_role("combobox", name="Format").select_option("CSV")
    with page.expect_download() as download:
        press(page, "Download")
    table = pd.read_csv(download.value.path())
    assert table[["zone", "kind", "size"]].to_numpy().tolist() == [[zone, "low_flow", -5]]
