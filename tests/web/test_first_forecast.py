"""A newcomer's way from nothing to a forecast, with no scheduler to help."""

import pytest

from app.core.time import HOUR
from tests.support import ZONE, at, ok, post, running, simulated
from tests.web.pages import BLANK, card, drop, export, figure, press, ticks

TIMES, FLOWS = simulated(at("2024-06-11T22:00Z"), 10, step=HOUR)


@pytest.fixture
def page(api, visit, name):
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    return visit(api.base_url, f"zone={name}", failing=(409, 422))


def stored(api, meter):
    readings = ok(api.get("/v1/readings", params={"meter": meter}))["readings"]
    return [(at(reading["time"]), reading["value"]) for reading in readings]


def sent(times, flows):
    return [(time, pytest.approx(flow, abs=0.006)) for time, flow in zip(times, flows, strict=True)]


def test_an_empty_database_leads_to_a_forecast_from_an_old_export(new_database, visit, expect):
    with new_database("sqlite") as url, running(url) as api:
        page = visit(api.base_url)
        page.get_by_label("Name").fill("Old town")
        page.get_by_label("Time zone").fill("Europe/Rome")
        page.get_by_label("Unit").select_option("L/s")
        press(page, "Add the zone")
        text = export(TIMES, {"FT-101": FLOWS})
        file = {"name": "export.csv", "mimeType": "text/csv", "buffer": text.encode()}
        page.locator("input[type=file]").set_input_files(file)
        press(page, "Load the file")
        expect(page.get_by_role("dialog")).to_contain_text("240 readings stored")
        press(page, "See the forecast")

        expect(page.get_by_text("week after the readings end, on Tue 11 Jun 2024")).to_be_visible()
        days = ok(api.get("/v1/zones/Old town/forecast", params={"start": "latest"}))["days"]
        expect(figure(page, "First day")).to_have_text(f"{days[0]['volume']:,.0f}")
        expect(card(page, "The week ahead").locator(".hm image")).to_be_visible()
        expect(page.get_by_text("Flow now")).to_be_hidden()
        assert stored(api, "Old town") == sent(TIMES, FLOWS)
        page.goto(BLANK)  # or it would miss its service


def test_a_utilitys_export_needs_no_questions(page, measured, expect):
    page.locator("input[type=file]").set_input_files(measured / "exports/pi-dutch-months.csv")
    press(page, "Load the file")
    expect(page.get_by_role("dialog")).to_contain_text("300 readings stored")
    expect(page.get_by_role("dialog")).to_contain_text("Training needs two days")
    press(page, "Close")
    assert ticks(page)
    expect(card(page, "Left out of learning")).to_be_visible()
    expect(card(page, "The week ahead")).to_be_hidden()


def test_the_page_asks_for_what_the_file_cannot_tell(api, page, name, expect):
    drop(page, export(TIMES, {"Débit": FLOWS}, "%d/%m/%Y %H:%M", sep=";", decimal=","), "cp1252")
    expect(page.get_by_label("Encoding")).to_be_focused()
    expect(page.get_by_role("dialog")).not_to_contain_text("--encoding")
    page.keyboard.type("cp1252\n")
    expect(page.get_by_label("Date order")).to_be_focused()
    page.get_by_label("Date order").select_option("dmy")
    press(page, "Read it again")
    press(page, "Load the file")
    press(page, "See the forecast")
    assert stored(api, name) == sent(TIMES, FLOWS)


def test_an_unclear_decimal_mark_is_asked_for(api, page, name, expect):
    drop(page, "20-06-2024 10:00\t1,250\n20-06-2024 11:00\t2,500\n")
    expect(page.get_by_label("Decimal mark")).to_be_focused()
    page.get_by_label("Decimal mark").select_option(",")
    press(page, "Read it again")
    press(page, "Load the file")
    expect(page.get_by_role("dialog")).to_contain_text("Training needs two days")
    assert [value for _, value in stored(api, name)] == [1.25, 2.5]


def test_a_file_of_several_meters_asks_which_supply_the_zone(api, page, name, expect):
    total = (3 * FLOWS).cumsum()
    drop(page, export(TIMES, {"in/1": total, "<b>out</b>": FLOWS, "other": FLOWS}))
    press(page, "Load the file")
    page.get_by_label("Use of in/1").select_option("Inflow")
    page.get_by_label("Kind of in/1").select_option("Running total")
    page.get_by_label("Unit of in/1").select_option("m3")
    page.get_by_label("Use of <b>out</b>").select_option("Outflow")
    press(page, "Use these meters")
    press(page, "See the forecast")
    expect(figure(page, "First day")).to_be_visible()
    assert ok(api.get(f"/v1/zones/{name}"))["meters"] == {"in/1": 1, "<b>out</b>": -1}
    assert ok(api.get("/v1/meters/in/1"))["kind"] == "totalizer"


def test_a_tank_counts_by_its_area(api, page, name, expect):
    drop(page, export(TIMES, {"pump": FLOWS, "tank": 3 + FLOWS / 1000}))
    press(page, "Load the file")
    for meter in ("pump", "tank"):
        page.get_by_label(f"Use of {meter}").select_option("Inflow")
    page.get_by_label("Kind of tank").select_option("Tank level")
    page.get_by_label("Unit of tank").select_option("m")
    press(page, "Use these meters")
    expect(page.get_by_label("Area of tank")).to_be_focused()
    page.keyboard.type("201.5\n")
    press(page, "See the forecast")
    assert ok(api.get(f"/v1/zones/{name}"))["meters"] == {"pump": 1, "tank": -201.5}


def test_rejected_rows_are_named_and_the_rest_is_used(page, expect):
    lines = export(TIMES, {"flow": FLOWS}).splitlines()
    lines[100] = "<i>noon</i>,4"
    drop(page, "\n".join(lines))
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("Row 101: '<i>noon</i>' is not a time")
    press(page, "Load the file")
    expect(dialog).to_contain_text("239 readings stored")
    expect(dialog.get_by_role("button", name="See the forecast")).to_be_focused()


def test_a_file_replaces_no_reading_until_the_user_has_seen_where_it_goes(api, visit, name, expect):
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    post(api, name, TIMES, FLOWS)
    page = visit(api.base_url, f"zone={name}")
    expect(page.get_by_text("No forecast yet")).to_be_visible()
    press(page, "Add readings")
    drop(page, export(TIMES, {"FT-7": FLOWS + 1}))
    page.get_by_label("Store it in").select_option(f"{name}, which feeds {name}")
    expect(page.get_by_role("dialog")).to_contain_text("240 stored values would be replaced")
    press(page, "Load the file")
    expect(page.get_by_label("Replace them")).to_be_focused()
    assert stored(api, name) == sent(TIMES, FLOWS)
    page.get_by_label("Replace them").check()
    press(page, "Load the file")
    expect(page.get_by_role("dialog")).to_contain_text("They replaced 240")


def test_adding_a_zone_never_replaces_one(api, visit, name, expect):
    before = ok(api.put(f"/v1/zones/{name}", json=ZONE))
    page = visit(api.base_url)
    press(page, "Add a zone")
    page.get_by_label("Name", exact=True).fill(name)
    expect(page.get_by_label("Time zone")).to_have_value("Australia/Adelaide")
    page.get_by_label("Unit").select_option("gpm")
    press(page, "Add the zone")
    expect(page.get_by_role("dialog")).to_contain_text("There is already a zone")
    assert ok(api.get(f"/v1/zones/{name}")) == before
