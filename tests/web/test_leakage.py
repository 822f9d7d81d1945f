import re
from urllib.parse import quote, urlencode

import pandas as pd
import pytest

from app.core.time import DAY
from tests.leakage.zones import END, readings
from tests.support import ZONE, ok, post
from tests.web.pages import MARKUP, PHONE, add_alert, card, press


@pytest.fixture(scope="module")
def town(api):
    times, flow = readings(120)
    mended = 30 * ((times > END - 50 * DAY) & (times < END - 21 * DAY))
    for name, leak in ("mended", mended), (MARKUP, 20 * (times > END - 14 * DAY)):
        settings = ZONE | {"groups": ["west"] if name == "mended" else [], "meters": {name: 1}}
        ok(api.put(f"/v1/zones/{quote(name, safe='')}", json=settings))
        post(api, name, times, flow + leak)
    add_alert(api, MARKUP, "night_flow")
    return api.base_url


def test_the_table_ranks_filters_and_downloads(town, visit, expect):
    page = visit(town, "page=leakage")
    expect(page.locator(".league tbody a")).to_have_text([MARKUP, "mended"])
    expect(page.locator(".league tbody tr").first).to_contain_text("Rising")
    expect(page.locator(".sparkline")).to_have_count(2)
    expect(page.get_by_role("columnheader", name="Loss a km")).to_have_count(0)
    page.get_by_label("Week before").fill("2026-05-04")
    expect(page.locator(".league tbody a")).to_have_text(["mended", MARKUP])
    page.get_by_label("Group").select_option("west")
    expect(page.locator(".league tbody a")).to_have_text(["mended"])
    expect(page.locator(".heading")).to_contain_text("27 Apr")

    press(page, "Download")
    with page.expect_download() as saved:
        press(page, "Download")
    assert saved.value.suggested_filename == "west-leakage-2026-05-04.xlsx"
    assert list(pd.read_excel(saved.value.path(), engine="calamine").zone) == ["mended"]


def test_an_operator_records_a_repair_and_sees_what_it_saved(town, visit, expect):
    page = visit(town, "page=leakage")
    page.get_by_role("link", name="mended").click()
    expect(card(page, "Night flow").locator(".xtick")).to_contain_text(["Mar", "Apr", "May"])
    press(page, "Record a repair")
    page.get_by_label("Date", exact=True).fill("2026-05-10")
    page.get_by_label("Note").fill(MARKUP)
    press(page, "Record")
    expect(card(page, "Repairs")).to_contain_text(re.compile(r"It saved (69|7[0-4])\d.m³"))
    expect(card(page, "Repairs")).to_contain_text(MARKUP)
    expect(card(page, "Night flow").locator(".shapelayer path")).to_have_count(1)
    press(page, "Delete")
    press(page, "Delete")
    expect(card(page, "Repairs")).to_contain_text("No repair")


@pytest.mark.parametrize(("fields", "shown"), [({}, ".sparkline"), ({"zone": MARKUP}, ".xtick")])
def test_both_pages_fit_a_phone(town, visit, fields, shown):
    page = visit(town, urlencode({"page": "leakage"} | fields), viewport=PHONE)
    page.locator(shown).first.wait_for()
    assert page.locator("main").evaluate("main => main.scrollWidth") <= PHONE["width"]
