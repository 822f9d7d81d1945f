"""Using the dashboard as a person does."""

import pandas as pd

from tests.support import ZONE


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
    """Have the page refresh now, as it does when the network returns."""
    with page.expect_response("**/v1/overview*"):
        page.evaluate("dispatchEvent(new Event('online'))")
