import shutil
from importlib.util import find_spec

from app.formats.reports.page import report
from tests.studies.simulated import study, town

TARGET = "</script></title><img src=x onerror=\"document.title='run'\">"
FACTOR = '\'><a href="#link">people</a>'


def test_the_report_draws_every_chart_alone_and_shows_headers_as_text(require, tmp_path):
    require(find_spec("playwright"), "needs playwright")
    chromium = require(shutil.which("chromium"), "needs Chromium")
    from playwright.sync_api import sync_playwright

    frame = town(16).rename(columns={"use": TARGET, "population": FACTOR})
    result = study(frame, target=[TARGET], factors=[FACTOR], recipe="ga-bp", horizon=3)
    file = tmp_path / "study.html"
    file.write_text(report(result), encoding="utf-8")
    faults, requests = [], []
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        page = playwright.chromium.launch(executable_path=chromium, args=quiet).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri())
        page.wait_for_selector(".chart .trace", state="attached")
        drawn = page.locator("figure:has(.trace) figcaption").all_inner_texts()
        assert page.title() == f"Study of {TARGET}"
        assert page.locator(".ytick", has_text=FACTOR).count() == 1
        assert page.locator("img, svg a").count() == 0
    starts = [
        "Forecast",
        "Predicted",
        "Error by row",
        "Factor grades",
        "Search",
        "Training",
        FACTOR,
    ]
    assert all(title.startswith(start) for title, start in zip(drawn, starts, strict=True))
    assert f"R = {result['errors'][0]['r']:.3f}" in drawn[1]
    assert (faults, requests) == ([], [file.as_uri()])
