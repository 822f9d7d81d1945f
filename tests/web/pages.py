"""Using the dashboard as a person does."""

import pandas as pd

from app import clock
from app.core.time import HOUR
from app.service.catalog import zones
from app.store.alerting import alerts
from tests.support import ZONE

MARKUP = "<img src=x onerror=alert(1)><b>&amp; #?%"
BLANK = "about:blank"
PHONE = {"width": 320, "height": 740}
LAPTOP = {"width": 1280, "height": 720}
WALL = {"width": 2560, "height": 1440}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def figure(page, label):
    return page.locator(".figure").filter(has=page.get_by_text(label, exact=True)).locator("b")


def ticks(page, title="Flow"):
    labels = card(page, title).locator(".xtick")
    labels.first.wait_for()
    return labels.all_text_contents()


def drop(page, text, encoding="utf-8"):
    files = page.evaluate_handle(
        """bytes => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "export.csv"));
            return transfer;
        }""",
        list(text.encode(encoding)),
    )
    page.locator(".drop").last.dispatch_event("drop", {"dataTransfer": files})


def export(times, columns, time_format="%Y-%m-%d %H:%M", **options):
    """A file as a SCADA system saves it: on the zone's clock, with no offset."""
    local = pd.to_datetime(times, unit="ms", utc=True).tz_convert(ZONE["timezone"])
    return pd.DataFrame({"time": local.strftime(time_format)} | columns).to_csv(
        index=False, float_format="%.2f", **options
    )


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")


def refresh(page):
    """Skip the wait for the page's next refresh."""
    page.clock.fast_forward(10_000)


def tab_to(page, target):
    for _ in range(40):
        if target.evaluate("(node) => node === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"the Tab key does not reach {target}")


def add_alert(api, zone, kind, **fields):
    """Store one as the live round does. By default it began an hour ago, and stands."""
    began, database = clock.now() - HOUR, api.runtime.database
    facts = {"meter": zone} if kind.startswith("meter") else {"size": 12.0, "volume": 34.0}
    zone_id = zones.get(database, zone).id
    with database.write() as connection:
        fields = {"kind": kind, "began": began, "raised": began} | facts | fields
        return alerts.add(connection, zone_id, **fields).id
