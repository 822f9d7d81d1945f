import shutil
import time
from importlib.util import find_spec

import pytest

from tests.support import ADMIN_KEY, running
from tests.web.pages import BLANK, LAPTOP

PATIENCE = 90_000  # ms: only a failing test waits so long
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def api(new_database):
    with new_database("sqlite") as url, running(url) as client:
        yield client


# Not for the session: while Playwright runs, no other test can start an event loop.
@pytest.fixture(scope="module")
def browser(require):
    require(find_spec("playwright"), "needs playwright")
    chromium = require(shutil.which("chromium"), "needs chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture(scope="module")
def expect(browser):
    from playwright.sync_api import expect

    return expect


@pytest.fixture(scope="module")
def touch():
    """Whether the screen takes taps."""
    return False


@pytest.fixture(scope="module")
def tab(browser, touch):
    """A module's tests share it, since a window costs more to open than most of them to run."""
    # Far from every zone's clock, and with other days for changing it.
    page = browser.new_context(timezone_id="Australia/Adelaide", has_touch=touch).new_page()
    page.set_default_timeout(PATIENCE)
    page.clock.install()  # it runs as usual, and a test can skip a wait
    return page


@pytest.fixture
def visit(tab):
    """Open the dashboard. A console error fails the test, as does a request outside the service.

    Chromium logs each failed request as an error: `failing` names those that the test provokes.
    """
    homes, provoked, faults = [], [], []

    def logged(message):
        excused = "Failed to load" in message.text and any(
            str(part) in message.text for part in provoked
        )
        if message.type == "error" and not excused:
            faults.append(f"{message.text} {message.location['url']}")

    def requested(request):
        if not request.url.startswith((*homes, "data:", "blob:")):
            faults.append(f"a request for {request.url}")

    def crashed(error):
        faults.append(error.stack)

    def open_page(base, fragment="", *, key=ADMIN_KEY, failing=(), viewport=LAPTOP):
        home = f"{str(base).rstrip('/')}/"
        homes.append(home)
        provoked.extend(failing)
        tab.set_viewport_size(viewport)
        tab.clock.set_system_time(time.time())
        tab.goto(f"{home}#key={key}&{fragment}" if key else home)
        return tab

    listeners = {"console": logged, "request": requested, "pageerror": crashed}
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    if tab.url != BLANK:
        tab.evaluate("localStorage.clear(), sessionStorage.clear()")
        tab.goto(BLANK)
    assert not faults
