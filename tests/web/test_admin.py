"""The pages of channels and of keys."""

import pytest

from app.service.catalog import keys, zones
from app.service.notifications import delivery
from app.store.alerting import alerts
from tests.alerts.mail_server import MailServer
from tests.stand_ins import webhook_receiver
from tests.support import ZONE, bearer, eventually, ok
from tests.web.pages import MARKUP, PHONE, add_alert, card, overflows, press, refresh


@pytest.fixture(scope="module", autouse=True)
def two_zones(api):
    for name in ("north", "south"):
        ok(api.put(f"/v1/zones/{name}", json=ZONE))


def fill_in(page, fields):
    for label, text in fields.items():
        page.get_by_label(label, exact=True).fill(text)


def announce_burst(api):
    alert_id, database = add_alert(api, "north", "high_flow"), api.runtime.database
    zone = zones.get(database, "north")
    with database.write() as connection:
        delivery.announce(connection, zone, alerts.get(connection, zone.id, alert_id), "raised")


def deliver_until(api, channel, count, expected):
    delivery.deliver_due(api.runtime, lambda: True)
    eventually(lambda: ok(api.get(f"/v1/channels/{channel}"))[count] == expected)


def test_mail_is_set_up_and_tested_and_a_dead_address_shows(api, visit, expect, tmp_path):
    mail, password = MailServer(tmp_path), "p@ss w+rd&/#%41?"
    page = visit(api.base_url, "page=channels", viewport=PHONE)
    press(page, "Add a channel")
    fill_in(page, {"Name": "duty", "To": "a@x.org; b", "From": "diurnal@x.org"})
    fill_in(page, {"Mail server": f"127.0.0.1:{mail.port}", "User": "me@y.org"})
    fill_in(page, {"Password": password})
    page.get_by_role("combobox", name="Security").select_option("insecure")
    press(page, "Add")
    expect(page.get_by_role("dialog")).to_contain_text("“b” is not an e-mail address")
    fill_in(page, {"To": "a+duty@x.org; b@x.org"})
    press(page, "Add")
    press(page, "Test")
    expect(page.get_by_role("dialog")).to_contain_text("could not be reached")
    press(page, "Close")

    with mail.serving(login=("me@y.org", password)):
        press(page, "Test")
        expect(page.get_by_role("dialog")).to_contain_text("was delivered")
        press(page, "Close")
        assert mail.recipients() == ["a+duty@x.org", "b@x.org"]
        mail.refusals = {"b@x.org": "550 No such user"}
        announce_burst(api)
        deliver_until(api, "duty", "given_up", 1)
    refresh(page)
    expect(card(page, "duty").get_by_role("listitem")).to_contain_text("b@x.org (550).Given up")
    assert not overflows(page)
    press(page, "Try again")
    press(page, "Send")
    expect(card(page, "duty")).to_contain_text("1 message waiting, 0 given up")
    press(page, "Delete")
    press(page, "Delete")
    expect(page.get_by_text("There is no channel yet")).to_be_visible()


def test_a_channel_is_changed_without_its_url_and_never_replaced_by_a_slip(api, visit, expect):
    page = visit(api.base_url, "page=channels")
    with webhook_receiver() as receiver:

        def add():
            press(page, "Add a channel")
            page.get_by_role("combobox", name="Send to").select_option("webhook")
            fill_in(page, {"Name": MARKUP, "URL": receiver.url, "Secret": "s" * 16})
            press(page, "Add")

        add()
        press(page, "Change")
        page.get_by_role("checkbox", name="All zones").uncheck()
        page.get_by_label("south").check()
        page.get_by_label("when an alert ends").check()
        press(page, "Save")
        expect(card(page, MARKUP)).to_contain_text(f"{receiver.url} · south · also endings")
        add()
        expect(page.get_by_role("dialog")).to_contain_text("exists")


def test_a_key_is_made_shown_once_and_revoked(api, visit, expect):
    page = visit(api.base_url, "page=keys", key=keys.create(api.runtime.database, "me", "admin"))
    expect(card(page, "Keys")).to_contain_text("Your key")
    expect(page.get_by_role("button", name="Revoke")).to_have_count(0)
    press(page, "Make a key")
    fill_in(page, {"Name": MARKUP})
    page.get_by_role("checkbox", name="All zones").uncheck()
    press(page, "Make")
    expect(page.get_by_role("dialog")).to_contain_text("Tick a zone")
    page.get_by_label("north").check()
    press(page, "Make")
    secret = page.get_by_label("Key", exact=True).input_value()
    assert ok(api.get("/v1/key", headers=bearer(secret)))["zones"] == ["north"]
    press(page, "Done")
    expect(card(page, "Keys")).to_contain_text("Read · north")
    expect(page.locator("dialog")).to_have_count(0)  # its close event comes a frame later
    assert secret not in page.content()

    press(page, "Revoke")
    press(page, "Revoke")
    expect(page.get_by_text("Revoked keys")).to_be_visible()
    assert api.get("/v1/key", headers=bearer(secret)).status_code == 401


@pytest.mark.parametrize("what", ["channels", "keys"])
def test_an_operator_is_told_that_it_takes_an_admin(api, visit, expect, what):
    key = keys.create(api.runtime.database, what, "operate")
    page = visit(api.base_url, f"page={what}", key=key)
    expect(page.get_by_text("Only an admin")).to_be_visible()
    expect(page.locator("main").get_by_role("button")).to_have_count(0)
