"""The dashboard's pages, in a browser with an empty cache."""

import shutil
import statistics
import time
from collections.abc import Mapping
from importlib.util import find_spec
from typing import NamedTuple

from bench.speed.rig import Rig
from tests.support import ADMIN_KEY

JSON_BYTES = """performance.getEntriesByType("resource")
    .filter(one => one.name.includes("/v1/")).reduce((sum, one) => sum + one.decodedBodySize, 0)"""


class PageLoad(NamedTuple):
    seconds: float
    json: float  # bytes, before compression


def page_loads(rig: Rig, pages: Mapping[str, str], laps: int = 3) -> list[PageLoad]:
    """`pages` maps the fields of an address to what shows that it has loaded.

    Nothing is returned if there is no browser.
    """
    if not (find_spec("playwright") and (chromium := shutil.which("chromium"))):
        return []
    from playwright.sync_api import sync_playwright

    from tests.web.conftest import FLAGS

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)

        def load(fields: str, selector: str) -> PageLoad:
            with browser.new_context() as context:
                page = context.new_page()
                began = time.perf_counter()
                page.goto(f"{rig.api.base_url}/#key={ADMIN_KEY}&{fields}")
                # Asked at every frame: a locator would wait up to half a second between looks.
                page.wait_for_function("wanted => document.querySelector(wanted)", arg=selector)
                took = time.perf_counter() - began
                page.wait_for_load_state("networkidle")
                return PageLoad(took, page.evaluate(JSON_BYTES))

        loads = [[load(*page) for _ in range(laps)] for page in pages.items()]
    return [PageLoad(*map(statistics.median, zip(*its, strict=True))) for its in loads]
