import shutil
from importlib.util import find_spec

import pytest

from tests.support import ADMIN_KEY, running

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


@pytest.fixture
def visit(browser):
    """Open a page. A console error fails the test, as does a request outside the service.

    Chromium logs each failed request as an error: `failing` names those that the test provokes.
    """
    contexts, faults = [], []

    def open_page(base, fragment="", *, key=ADMIN_KEY, failing=(), **options):
        base = f"{str(base).rstrip('/')}/"
        # Far from every zone's clock, and with other days for changing it.
        contexts.append(browser.new_context(timezone_id="Australia/Adelaide", **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE)
        page.clock.install()  # it runs as usual, and a test can skip a wait

        def logged(message):
            provoked = any(str(part) in message.text for part in failing)
            if message.type == "error" and not ("Failed to load" in message.text and provoked):
                faults.append(f"{message.text} {message.location['url']}")

        def requested(request):
            if not request.url.startswith((base, "data:", "blob:")):
                faults.append(f"a request for {request.url}")

        page.on("console", logged)
        page.on("request", requested)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.goto(f"{base}#key={key}&{fragment}" if key else base)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
