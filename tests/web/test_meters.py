"""Each mistake in loading a file is prevented on screen, or can be put right there."""

import numpy as np

from app.core.time import HOUR
from app.service.catalog import keys
from tests.support import ZONE, at, ok, post
from tests.web.pages import MARKUP, PHONE, card, drop, export, overflows, press

TIMES = at("2024-03-01T23:00Z") + HOUR * np.arange(6)
ONES = np.ones(6)


def stored(api, meter):
    readings = ok(api.get("/v1/readings", params={"meter": meter}))["readings"]
    return {at(reading["time"]): reading["value"] for reading in readings}


def all_of(value):
    return dict.fromkeys(TIMES.tolist(), value)


def zone_page(api, visit, name, **settings):
    ok(api.put(f"/v1/zones/{name}", json=ZONE | settings))
    return visit(api.base_url, f"zone={name}", failing=(409, 422))


def test_a_file_on_the_wrong_clock_is_undone_and_loaded_again(api, visit, name, expect):
    page = zone_page(api, visit, name, timezone="Asia/Tokyo")
    drop(page, export(TIMES, {"FT-1": ONES}))
    expect(page.get_by_role("img", name=f"{name} runs from 1.00 to 1.00")).to_be_visible()
    press(page, "Load the file")
    expect(page.get_by_role("dialog")).to_contain_text("No forecast yet")
    press(page, "Close")
    assert stored(api, name) != all_of(1)
    ok(api.put(f"/v1/zones/{name}", json=ZONE))

    page.get_by_role("link", name="Meters", exact=True).click()
    page.get_by_label("Filter meters and imports").fill(name)
    expect(card(page, "Meters")).to_contain_text("Asia/Tokyo")
    expect(card(page, "Imports")).to_contain_text(f"export.csv6 readings of {name}")
    press(page, "Undo")
    press(page, "Undo it")
    expect(card(page, "Imports")).to_contain_text("6 readings removed")
    expect(card(page, "Meters")).to_contain_text("Europe/Rome")

    card(page, "Meters").get_by_role("link", name=name).click()
    drop(page, export(TIMES, {"FT-1": ONES}))
    press(page, "Load the file")
    expect(page.get_by_role("dialog")).to_contain_text("6 readings stored")
    assert stored(api, name) == all_of(1)


def test_a_wrong_date_order_is_undone_on_the_spot(api, visit, name, expect):
    page = zone_page(api, visit, name)
    for order, first_day in ("mdy", "3 Feb"), ("dmy", "2 Mar"):
        drop(page, export(TIMES, {"FT-1": ONES}, "%d/%m/%Y %H:%M"))
        page.get_by_label("Date order").select_option(order)
        press(page, "Read it again")
        expect(page.get_by_role("dialog")).to_contain_text(f"{first_day} 2024, 00:00 to")
        press(page, "Load the file")
        expect(page.get_by_role("dialog")).to_contain_text("6 readings stored")
        if order == "mdy":
            press(page, "Undo")
            expect(page.get_by_role("dialog")).to_contain_text("6 readings removed")
    assert stored(api, name) == all_of(1)


def test_a_unit_that_is_not_known_is_asked_for(api, visit, name, expect):
    page = zone_page(api, visit, name)
    drop(page, export(TIMES, {"Q (TCMD)": 24 * ONES}))
    expect(page.get_by_role("dialog")).to_contain_text("is no known unit")
    page.get_by_role("dialog").get_by_label("Unit").fill("m3/h")
    press(page, "Read it again")
    press(page, "Load the file")
    expect(page.get_by_role("dialog")).to_contain_text("6 readings stored")
    assert stored(api, name) == all_of(24)


def test_two_zones_files_with_one_header_get_meters_of_their_own(api, visit, expect):
    ok(api.put("/v1/zones/East", json=ZONE | {"meters": {"Inlet": 1, "Export": -1}}))
    ok(api.post("/v1/readings", content=export(TIMES, {"Inlet": 9 * ONES, "Export": ONES})))
    page = zone_page(api, visit, "West")
    dialog = page.get_by_role("dialog")
    drop(page, export(TIMES, {"Inlet": 5 * ONES, "Export": 2 * ONES}))
    expect(dialog).to_contain_text("East already uses Inlet and Export")
    page.get_by_label("Store it in").select_option("The same meters as East")
    expect(dialog).to_contain_text("12 stored values would be replaced")
    expect(dialog).to_contain_text("for the zone East")
    page.get_by_label("Store it in").select_option("New meters of West")
    expect(dialog).to_contain_text("West/Inlet")
    press(page, "Load the file")
    page.get_by_label("Use of West/Inlet").select_option("Inflow")
    page.get_by_label("Use of West/Export").select_option("Outflow")
    press(page, "Use these meters")

    press(page, "Another file")
    drop(page, export(TIMES + 6 * HOUR, {"Inlet": 5 * ONES, "Export": 2 * ONES}))
    press(page, "Load the file")
    expect(dialog).to_contain_text("No forecast yet")
    assert ok(api.get("/v1/zones/West"))["meters"] == {"West/Inlet": 1, "West/Export": -1}
    assert (stored(api, "Inlet"), list(stored(api, "West/Inlet").values())) == (all_of(9), [5] * 12)


def test_a_tanks_levels_do_not_go_into_the_zones_pump(api, visit, name, expect):
    post(api, "PUMP_1", TIMES, 44 * ONES)
    page = zone_page(api, visit, name, meters={"PUMP_1": 1})
    press(page, "Add readings")
    drop(page, export(TIMES, {"T1": 3.41 * ONES}, sep=";", decimal=","))
    press(page, "Load the file")
    page.get_by_label("Use of T1").select_option("Inflow")
    page.get_by_label("Kind of T1").select_option("Tank level")
    page.get_by_label("Unit of T1").select_option("m")
    page.get_by_label("Area of T1").fill("201")
    press(page, "Use these meters")
    expect(page.get_by_role("dialog")).to_contain_text("No forecast yet")
    assert ok(api.get(f"/v1/zones/{name}"))["meters"] == {"PUMP_1": 1, "T1": -201}
    assert (stored(api, "PUMP_1"), stored(api, "T1")) == (all_of(44), all_of(3.41))


def test_volumes_can_be_stamped_at_their_end(api, visit, name, expect):
    page = zone_page(api, visit, name)
    drop(page, export(TIMES, {"flow_1": ONES}))
    page.get_by_label("Kind").select_option("Volume per reading")
    page.get_by_role("combobox", name="Unit").select_option("m3")
    page.get_by_label("A time marks").select_option("End")
    press(page, "Load the file")
    expect(page.get_by_role("dialog")).to_contain_text("No forecast yet")
    meter = ok(api.get(f"/v1/meters/{name}"))
    assert (meter["kind"], meter["unit"], meter["stamp"]) == ("volume", "m3", "end")


def test_a_shared_meters_zones_are_named_before_its_unit_changes(api, visit, name, expect):
    for zone in (f"{name}-a", f"{name}-b"):
        ok(api.put(f"/v1/zones/{zone}", json=ZONE | {"meters": {name: 1}}))
    page = visit(api.base_url, f"page=meters&meter={name}")
    press(page, "Change")
    page.get_by_role("combobox", name="Unit").select_option("L/s")
    expect(page.get_by_text(f"This changes the demand of {name}-a and {name}-b")).to_be_visible()
    press(page, "Save")
    expect(page.get_by_label("Change it for all of them")).to_be_focused()
    assert ok(api.get(f"/v1/meters/{name}"))["unit"] == "m3/h"
    page.get_by_label("Change it for all of them").check()
    press(page, "Save")
    expect(card(page, "Meters")).to_contain_text("L/s")


def test_readings_are_deleted_and_brought_back_on_a_phone(api, visit, name, expect):
    meter = name + MARKUP
    post(api, meter, TIMES, ONES)
    page = visit(api.base_url, f"page=meters&meter={name}", viewport=PHONE)
    expect(card(page, "Meters")).to_contain_text(meter)
    assert not overflows(page)
    press(page, "Change")
    press(page, "Delete readings")
    for label in ("First day", "Last day"):
        page.get_by_label(label).fill("2024-03-02")
    press(page, "Delete")
    deletion = card(page, "Imports").get_by_role("listitem").filter(has_text="A deletion")
    expect(deletion).to_contain_text("5 readings")
    deletion.get_by_role("button").click()
    press(page, "Undo it")
    expect(card(page, "Imports")).to_contain_text("5 restored")
    assert stored(api, meter) == all_of(1)


def test_a_reader_sees_the_meters_and_changes_nothing(api, visit, name, expect):
    post(api, name, TIMES, ONES)
    key = keys.create(api.runtime.database, name, "read")
    page = visit(api.base_url, f"page=meters&meter={name}", key=key)
    expect(card(page, "Meters")).to_contain_text("1 Mar 2024 to 2 Mar 2024")
    expect(page.get_by_role("main").get_by_role("button")).to_have_count(0)
