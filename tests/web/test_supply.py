from urllib.parse import quote

import pandas as pd
import pytest

from app import clock
from app.core.time import HOUR, slot_of
from app.service.catalog import keys
from app.service.supply import alerts, reservoirs
from tests.supply.sites import TARIFF, reservoir
from tests.support import as_csv, iso, ok, post, trained_zone
from tests.web.pages import MARKUP, PHONE, card, figure, overflows, press, ticks


@pytest.fixture(scope="module")
def now(api):
    trained_zone(api, "town", start := slot_of(clock.now()))
    ok(api.put("/v1/tariffs/grid", json=TARIFF))
    return start


def fill(page, values):
    for label, value in values.items():
        page.get_by_label(label, exact=True).last.fill(str(value))


def test_a_tariff_and_a_reservoir_are_typed_in_and_give_a_plan(api, now, visit, expect):
    page = visit(api.base_url, "page=supply", failing=[409])
    press(page, "Add a tariff")
    press(page, "Add period")
    fill(page, {"Name": MARKUP, "Currency": "EUR", "Time zone": "Europe/Rome"})
    fill(page, {"Price of a kWh": 0.1, "From": "07:00", "To": "22:00", "Price": 0.3})
    page.get_by_label("Sat").check()
    press(page, "Save")
    page.get_by_role("listitem").filter(has_text=MARKUP).get_by_text("Add prices").click()
    prices = as_csv("EUR/MWh", [now, now + HOUR], [-5, 80]).encode()
    page.get_by_label("File").set_input_files({"name": "p.csv", "mimeType": "", "buffer": prices})
    press(page, "Load")
    expect(page.get_by_role("heading", name="2 prices loaded")).to_be_visible()
    page.keyboard.press("Escape")
    [period] = ok(api.get(f"/v1/tariffs/{quote(MARKUP)}"))["periods"]
    assert (len(period["days"]), period["from"], period["price"]) == (6, "07:00", 0.3)

    press(page, "Add a reservoir")
    fill(page, {"Name": "hill", "Level meter": "gauge", "Area, m²": 270})
    fill(page, {"Minimum level, m": 1.5, "Maximum level, m": 4.5, "Flow": 120, "Power, kW": 48})
    press(page, "Add mode")
    fill(page, {"Flow": 210, "Power, kW": 96})
    page.get_by_label("town").check()
    page.get_by_label("Unit of flows").select_option("m3/h")
    page.locator("[name=tariff]").select_option(MARKUP)
    press(page, "Save")
    expect(page.get_by_text("The level of 'hill' is stale")).to_be_visible()

    post(api, "gauge", [now], [1.55])
    page.reload()
    expect(figure(page, "Level")).to_have_text("1.55")
    expect(page.get_by_text("Start pump 1")).to_contain_text("now")
    assert ticks(page, "Level") == ticks(page, "Pumping")
    with page.expect_download() as saved:
        press(page, "CSV")
    assert len(pd.read_csv(saved.value.path())) == 192


def test_an_outage_shows_as_a_shortfall_and_survives_the_settings(api, now, name, visit, expect):
    reservoir(api, name, until=now, modes=None, range={"min_flow": 30, "max_flow": 200})
    page = visit(api.base_url, f"page=supply&reservoir={name}", viewport=PHONE)
    press(page, "Outages")
    press(page, "Add outage")
    fill(page, {"From": "2020-01-01T00:00", "Until": "2120-01-01T00:00"})
    press(page, "Save")
    expect(page.get_by_text("No schedule holds the minimum of 1.50")).to_be_visible()
    assert not overflows(page)
    before = ok(api.get(f"/v1/reservoirs/{name}"))
    press(page, "Settings")
    fill(page, {"Area, m²": 300})
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert ok(api.get(f"/v1/reservoirs/{name}")) == before | {"area": 300}


def test_a_mute_that_holds_back_its_alerts_is_shown(api, now, name, visit, expect):
    reservoir(api, name, until=now)
    ok(api.put("/v1/zones/town/mute", json={"until": iso(now + HOUR)}))
    page = visit(api.base_url, "page=supply")
    expect(card(page, name)).to_contain_text("town is muted until")
    page.get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", name="Pumping")).to_be_visible()
    expect(page.get_by_text("town is muted until")).to_be_visible()
    ok(api.delete("/v1/zones/town/mute"))


def test_a_reader_sees_the_alert_on_the_overview_and_no_forms(api, now, name, visit, expect):
    database = api.runtime.database
    reservoir(api, name, level=1.4, until=now)
    alerts.check(database, reservoirs.get(database, name), now)
    page = visit(api.base_url, key=keys.create(database, name, "read", ["town"]))
    expect(page.get_by_text(f"Falling level: {name} is under its minimum")).to_be_visible()
    page.get_by_role("link", name="Supply", exact=True).click()
    expect(card(page, name)).to_contain_text("Start pump 1 and pump 2 now")
    expect(page.locator("main").get_by_role("button")).to_have_count(0)
