"""A zone's Settings, its meters, and the spreadsheet of zones."""

import pandas as pd
import pytest

from app import clock
from app.core.time import DAY, HOUR, moment_of
from tests.support import ZONE, ok, post, simulated
from tests.web.pages import MARKUP, PHONE, drop, press

END = clock.now() // HOUR * HOUR
TIMES, FLOW = simulated(END, 20, step=HOUR)
NO_MODEL = [409]


@pytest.fixture
def settings(api, visit, name):
    """Make the zone, with readings in the meters that are `fed`, and open its Settings."""

    def open_settings(*fed, **fields):
        ok(api.put(f"/v1/zones/{name}", json=ZONE | fields))
        for meter in fed:
            post(api, meter, TIMES, FLOW)
        page = visit(api.base_url, f"zone={name}", failing=NO_MODEL)
        press(page, "Settings")
        return page

    return open_settings


@pytest.fixture
def saved(api, tab, name, expect):
    def zone_once_closed():
        expect(tab.get_by_role("dialog")).to_have_count(0)
        return ok(api.get(f"/v1/zones/{name}"))

    return zone_once_closed


def test_groups_a_region_and_leakage_facts_are_saved(settings, saved):
    page = settings()
    page.get_by_label("Groups").fill(" coast,works ")
    page.get_by_label("Country").fill("gb-sct")
    page.get_by_text("Facts for leakage").click()
    page.get_by_label("Connections").fill("1200")
    page.get_by_label("Night use").fill("0")
    press(page, "Save")
    wanted = {"groups": ["coast", "works"], "country": "GB", "subdivision": "SCT"}
    facts = {"connections": 1200, "night_use": 0, "mains_km": None}
    assert saved().items() >= (wanted | facts).items()


@pytest.mark.parametrize(("answer", "unit"), [("misread", "m3/h"), ("right", "L/s")])
def test_a_new_unit_asks_about_the_readings(api, settings, saved, name, answer, unit):
    page = settings(name, unit="L/s", night_use=2)
    page.get_by_role("dialog").get_by_label("Unit").select_option("m3/h")
    press(page, "Save")
    page.get_by_label(f"Readings of {name}").select_option(answer)
    press(page, "Continue")
    assert saved().items() >= {"unit": "m3/h", "night_use": pytest.approx(7.2)}.items()
    assert ok(api.get(f"/v1/meters/{name}"))["unit"] == unit


def test_edits_survive_changing_meters_and_an_empty_namesake_goes(settings, saved, name, expect):
    page = settings(f"{name}-inlet")
    page.get_by_label("Groups").fill("hills")
    press(page, "Change meters")
    page.get_by_label("Find a meter").fill(name)
    page.get_by_label(f"Use of {name}-inlet").select_option("Inflow")
    press(page, "Use these meters")
    expect(page.get_by_role("dialog", name="Settings")).to_contain_text(f"{name}-inlet")
    press(page, "Save")
    assert saved().items() >= {"groups": ["hills"], "meters": {f"{name}-inlet": 1}}.items()


def test_losing_history_is_a_question_and_dates_answer_it(api, settings, saved, name, expect):
    new, later = f"{name}-new", TIMES >= END - 5 * DAY
    date = str(moment_of(END - 4 * DAY).date())
    post(api, new, TIMES[later], FLOW[later])
    page = settings(name)
    press(page, "Change meters")
    page.get_by_label("Find a meter").fill(name)
    page.get_by_label(f"Use of {new}").select_option("Inflow")
    press(page, "Use these meters")
    expect(page.get_by_role("dialog", name="Save this change?")).to_contain_text("20 days to 5")
    press(page, "Go back")
    expect(page.get_by_text("Nothing has been saved yet.")).to_be_visible()
    assert ok(api.get(f"/v1/zones/{name}"))["meters"] == {name: 1}

    page.get_by_label(f"Until of {name}", exact=True).fill(date)
    page.get_by_label(f"From of {new}").fill(date)
    page.get_by_label(f"Stamp of {new}").select_option("end")
    press(page, "Use these meters")
    expect(page.get_by_role("dialog")).to_have_count(1)
    press(page, "Cancel")
    assert saved()["meters"] == {
        name: {"coefficient": 1, "from": None, "until": date},
        new: {"coefficient": 1, "from": date, "until": None},
    }
    assert ok(api.get(f"/v1/meters/{new}"))["stamp"] == "end"


def test_another_zone_on_the_meter_is_named_first(api, settings, name, expect):
    ok(api.put(f"/v1/zones/{name}-other", json=ZONE | {"meters": {name: 1}}))
    page = settings(name)
    press(page, "Change meters")
    page.get_by_label(f"Unit of {name}", exact=True).select_option("L/s")
    press(page, "Use these meters")
    expect(page.get_by_text(f"also feeds {name}-other")).to_be_visible()
    assert ok(api.get(f"/v1/meters/{name}"))["unit"] == "m3/h"
    press(page, "Save anyway")
    expect(page.get_by_role("dialog")).to_have_count(1)
    assert ok(api.get(f"/v1/meters/{name}"))["unit"] == "L/s"


def test_a_spreadsheet_is_downloaded_previewed_and_applied(api, visit, saved, name, expect):
    ok(api.put(f"/v1/zones/{name}", json=ZONE))
    page = visit(api.base_url, failing=[422], viewport=PHONE)
    press(page, "Spreadsheet")
    with page.expect_download() as download:
        press(page, "Download the spreadsheet")
    table = pd.read_excel(download.value.path(), engine="openpyxl").set_index("zone")
    table.loc[name, "connections"] = 800
    table.loc[f"Süd {MARKUP}", ["timezone", "unit"]] = "UTC", "L/s"
    drop(page, table.to_csv(), "cp1252")
    press(page, "Try again")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("1 new zone, 1 changed")
    expect(dialog).to_contain_text("connections: none → 800")
    expect(dialog).to_contain_text("New zone Süd <img src=x")
    assert ok(api.get(f"/v1/zones/{name}"))["connections"] is None
    press(page, "Apply")
    assert saved()["connections"] == 800
