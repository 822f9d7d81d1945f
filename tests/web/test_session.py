"""Signing in, and staying honest about the connection."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from app.service.catalog import keys
from tests.support import ADMIN_KEY, ZONE, ok, running
from tests.web.pages import card, press, refresh


@pytest.fixture(scope="module", autouse=True)
def zone(api):
    ok(api.put("/v1/zones/north", json=ZONE))


@pytest.fixture
def proxy(api):
    """It serves the service under /water, and answers 502 while it is `down`."""

    class Forward(BaseHTTPRequestHandler):
        def do_GET(self):
            if server.down:
                return self.send_error(502)
            headers = {"Authorization": self.headers.get("Authorization", "")}
            reply = api.get(self.path.removeprefix("/water"), headers=headers)
            self.send_response(reply.status_code)
            self.send_header("Content-Type", reply.headers["content-type"])
            self.end_headers()
            return self.wfile.write(reply.content)

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as server:
        server.down, server.url = False, f"http://127.0.0.1:{server.server_port}/water"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_signing_in_and_out_by_keyboard(api, visit, name, expect):
    page = visit(api.base_url, key=None, failing=(401, 403))
    gateway = keys.create(api.runtime.database, name, "write")
    for key, answer in (("wrong", "not valid"), (gateway, "role read"), ("ключ", "not valid")):
        expect(page.get_by_label("Key")).to_be_focused()
        page.keyboard.type(f"{key}\n")
        expect(page.locator("main")).to_contain_text(answer)
    page.keyboard.type(f" {ADMIN_KEY} \n")
    expect(card(page, "Zones")).to_contain_text("north")
    page.reload()
    press(page, "Sign out")
    expect(page.get_by_label("Key")).to_be_visible()
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0


@pytest.mark.parametrize("lasting", [True, False])
def test_signing_out_in_one_tab_signs_out_of_the_other(api, visit, expect, lasting):
    page = visit(api.base_url, key=None if lasting else ADMIN_KEY)
    if lasting:
        page.get_by_label("Stay signed in").check()
        page.get_by_label("Key").fill(ADMIN_KEY)
        press(page, "Sign in")
    with page.context.new_page() as other:
        other.goto(f"{api.base_url}#zone=north" + ("" if lasting else f"&key={ADMIN_KEY}"))
        press(other, "Settings")
        press(page, "Sign out")
        expect(other.get_by_role("heading", name="Sign in")).to_be_visible()
        expect(other.get_by_role("dialog")).to_be_hidden()
        assert other.evaluate("localStorage.length + sessionStorage.length") == 0


def test_refusals_are_in_a_users_words(api, visit):
    short = {"start": "2026-01-01", "end": "2026-01-02", "reason": "x" * 9000}
    refusals = [
        api.get("/v1/zones/south"),
        api.get("/v1/zones/north/forecast"),
        api.post("/v1/zones/north/train?wait=true"),
        api.post("/v1/zones/north/exclusions", json=short),
        api.put("/v1/zones/north/pin", json={"model": 7}),
        api.put("/v1/zones/north", json={"unit": "L/s", "mains_km": -1}),
        api.get("/v1/meters/my_meter"),
        api.get("/v1/reservoirs/hill"),
        api.get("/v1/tariffs/night"),
        api.delete("/v1/channels/mail"),
    ]
    worded = visit(api.base_url).evaluate(
        "async (texts) => texts.map((await import('./web/lib/wording.js')).plainly)",
        [reply.json()["detail"] for reply in refusals],
    )
    assert not [text for text in worded if re.search(r"GET|PUT|POST|/v1|`|Input|String", text)]
    assert worded[0] == "There is no zone 'south'."
    assert worded[5].startswith("“Time zone” is missing. “Length of mains” should be greater")
    assert worded[6] == "There is no meter 'my_meter'. The Meters page lists those that there are."


def test_a_revoked_key_is_signed_out(api, visit, name, expect):
    page = visit(api.base_url, key=keys.create(api.runtime.database, name, "read"), failing=[401])
    expect(card(page, "Zones")).to_be_visible()
    keys.revoke(api.runtime.database, name)
    refresh(page)
    expect(page.get_by_label("Key")).to_be_visible()
    expect(page.get_by_text("north")).to_be_hidden()


def test_it_works_behind_a_prefix_and_recovers_by_itself(proxy, visit, expect):
    page = visit(proxy.url, "zone=north", failing=[502])
    expect(page.get_by_role("heading", name="north")).to_be_visible()
    assert page.url == f"{proxy.url}/#zone=north"
    proxy.down = True
    refresh(page)
    expect(page.get_by_text("Not live")).to_be_visible()
    proxy.down = False
    refresh(page)
    expect(page.get_by_text("Not live")).to_be_hidden()
    expect(page.locator("#outage")).to_be_empty()


def test_figures_are_marked_as_old_once_the_service_stops(new_database, visit, expect):
    with new_database("sqlite") as url, running(url) as api:
        ok(api.put("/v1/zones/north", json=ZONE))
        page = visit(api.base_url, failing=["ERR_CONNECTION"])
        expect(card(page, "Zones")).to_be_visible()
    refresh(page)
    expect(page.locator("#outage")).to_contain_text("cannot be reached")
    expect(page.locator("#outage")).to_contain_text("min old")
    expect(page.locator("main")).to_have_css("opacity", "0.5")


def test_a_zone_that_is_not_there_says_so(api, visit, expect):
    expect(visit(api.base_url, "zone=south").get_by_text("no such zone")).to_be_visible()
