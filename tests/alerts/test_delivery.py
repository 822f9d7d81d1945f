import hmac
import socket
from concurrent.futures import ThreadPoolExecutor, wait
from importlib.util import find_spec
from pathlib import Path

import pytest

from app import clock
from app.core.time import DAY, HOUR, MINUTE, SECOND, SLOT, slot_of
from app.service.catalog import keys
from app.service.notifications import channels, delivery, messages, senders
from app.service.notifications.channel_settings import ChannelSettings
from app.store.alerting import channels as stored_channels
from tests.alerts.mail_server import MailServer
from tests.alerts.simulation import SETTINGS, through_scheduler
from tests.stand_ins import SECRET, TOKEN, webhook_receiver
from tests.support import (
    at,
    bearer,
    environment,
    eventually,
    free_port,
    iso,
    ok,
    post,
    running,
    simulated,
    spawned,
)

SIGNING = "SEC" + "0a" * 32


@pytest.fixture
def mail(require, tmp_path):
    require(find_spec("aiosmtpd"), "needs aiosmtpd")
    return MailServer(tmp_path)


def channel(api, name="hook"):
    return ok(api.get(f"/v1/channels/{name}"))


def test_a_signed_webhook_is_retried_until_it_is_delivered(zone, receiver):
    ok(zone.api.put("/v1/channels/hook", json=receiver.channel | {"endings": True}))
    ok(zone.api.put("/v1/channels/others", json=receiver.channel | {"zones": ["another"]}))
    [alert] = zone.run(HOUR, extra=40)
    began = zone.now
    for seconds, receiver.status, attempts in [(0, 500, 1), (4, 500, 1), (5, 307, 2), (14, 200, 2)]:
        zone.now = began + seconds * SECOND
        zone.deliver()
        assert len(receiver.calls) == attempts
    state = channel(zone.api)
    assert (state["waiting"], state["problem"]) == (1, "The receiver answered 307.")

    zone.now = began + SLOT
    zone.send(extra=40)
    zone.deliver()
    headers, body = receiver.calls[-1]
    signed = headers["Diurnal-Timestamp"].encode() + b"." + body
    digest = hmac.new(SECRET.encode(), signed, "sha256").hexdigest()
    assert headers["Diurnal-Signature"] == f"sha256={digest}"
    assert int(headers["Diurnal-Timestamp"]) == zone.now // SECOND
    assert receiver.messages == [receiver.messages[0]] * 3
    assert receiver.messages[0]["alert"] == alert
    assert receiver.messages[0]["delivery"] == headers["Diurnal-Delivery"]

    for extra in (40, 0, 0):
        zone.run(HOUR, extra=extra)
        zone.deliver()
    assert [message["event"] for message in receiver.messages[2:]] == ["raised", "ended"]
    assert (channel(zone.api)["waiting"], channel(zone.api)["problem"]) == (0, None)


def test_an_ending_does_not_overtake_the_retry_of_its_alert(zone, receiver):
    ok(zone.api.put("/v1/channels/hook", json=receiver.channel | {"endings": True}))
    receiver.status = 503
    zone.run(HOUR, extra=40)
    zone.now += 2 * HOUR
    zone.deliver()
    receiver.status = 200
    [alert] = zone.run(0)
    zone.deliver()
    assert alert["ended"] and len(receiver.calls) == 1
    zone.now += delivery.FIRST_RETRY
    zone.deliver()
    assert [message["event"] for message in receiver.messages[1:]] == ["raised", "ended"]


def messages_of(api, name="hook"):
    return ok(api.get(f"/v1/channels/{name}/messages"))["messages"]


def retry_for(zone, duration):
    for _ in range(duration // delivery.SLOWEST_RETRY):
        zone.now += delivery.SLOWEST_RETRY
        zone.deliver()


def test_email_arrives_once_its_server_is_up(zone, mail):
    ok(zone.api.put("/v1/channels/mail", json=mail.channel("to=duty@example.org")))
    [alert] = zone.run(HOUR, extra=40)
    zone.deliver()
    assert channel(zone.api, "mail")["waiting"] == 1

    with mail.serving():
        zone.now += MINUTE
        zone.deliver()
    [(recipient, letter)] = mail.received
    assert (recipient, letter["Subject"]) == ("duty@example.org", f"High flow in {zone.name}")
    assert f"{alert['size']:+g}" in letter.get_content()
    assert "10:00" in letter.get_content()


@pytest.mark.parametrize("field", ["to", "cc", "bcc"])
def test_a_dead_address_is_given_up_and_the_others_get_one_mail(zone, mail, field):
    others = {"to": "to=a@x.org,b@x.org", "cc": "cc=c@x.org", "bcc": "bcc=d@x.org"}
    others[field] += ",dead@x.org"
    ok(zone.api.put("/v1/channels/mail", json=mail.channel("&".join(others.values()))))
    mail.refusals = {"dead@x.org": "550 No such user"}
    with mail.serving():
        zone.run(HOUR, extra=40)
        retry_for(zone, HOUR)
        assert mail.recipients() == ["a@x.org", "b@x.org", "c@x.org", "d@x.org"]
        assert "d@x.org" not in mail.received[0][1].as_string().replace("dead@", "")
        state, [message] = channel(zone.api, "mail"), messages_of(zone.api, "mail")
        assert (state["waiting"], state["given_up"]) == (0, 1)
        assert state["last_delivered"]
        assert (message["state"], message["attempts"]) == ("given_up", 1)
        assert message["problem"] == "The mail server refused dead@x.org (550)."

        mail.refusals = {}
        ok(zone.api.post("/v1/channels/mail/retry"))
        zone.deliver()
    assert mail.recipients() == ["a@x.org", "b@x.org", "c@x.org", "d@x.org", "dead@x.org"]
    assert not messages_of(zone.api, "mail")


def test_a_full_mailbox_alone_is_tried_again(zone, mail):
    ok(zone.api.put("/v1/channels/mail", json=mail.channel("to=a@x.org,full@x.org")))
    mail.refusals = {"full@x.org": "452 Mailbox full"}
    with mail.serving():
        zone.run(HOUR, extra=40)
        retry_for(zone, 3 * HOUR)
        assert [message["state"] for message in messages_of(zone.api, "mail")] == ["waiting"]
        mail.refusals = {}
        retry_for(zone, HOUR)
    assert mail.recipients() == ["a@x.org", "full@x.org"]


@pytest.mark.parametrize("mode", ["starttls", "ssl"])
def test_mail_goes_encrypted_after_a_login_and_only_to_a_trusted_server(mail, mode, monkeypatch):
    def problem(password):
        settings = mail.channel(f"to=a@x.org&mode={mode}&user=me@x.org&pass={password}")
        return senders.send(ChannelSettings(**settings), channels.addressed(messages.TEST)).problem

    with mail.serving(mode, login=("me@x.org", "right")) as certificate:
        assert "SSLCertVerificationError" in problem("right")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert problem("wrong") == "The mail server refused the login (535)."
        assert problem("right") is None
    assert mail.recipients() == ["a@x.org"]


def test_a_chat_recipient_gets_no_repeats_while_another_fails(zone, receiver):
    """Each of ntfy's topics is a recipient."""

    def refuse_one(request):
        reply = note(request)
        receiver.status = 403 if receiver.messages[-1]["topic"] == "closed" else 200
        return reply

    note, receiver.reply_to = receiver.reply_to, refuse_one
    url = f"{receiver.url.replace('http', 'ntfy')}/closed/open?mode=private"
    ok(zone.api.put("/v1/channels/chat", json={"kind": "apprise", "url": url}))
    zone.run(HOUR, extra=40)
    retry_for(zone, 30 * MINUTE)
    assert sorted(message["topic"] for message in receiver.messages) == ["closed"] * 3 + ["open"]


@pytest.mark.parametrize(("status", "left"), [(404, (0, 1)), (429, (1, 0)), (503, (1, 0))])
def test_a_refusal_is_given_up_long_before_an_outage(zone, receiver, status, left):
    ok(zone.api.put("/v1/channels/hook", json=receiver.channel))
    receiver.status = status
    zone.run(HOUR, extra=40)
    retry_for(zone, 3 * HOUR)
    assert (channel(zone.api)["waiting"], channel(zone.api)["given_up"]) == left
    assert len(receiver.calls) == (18 if left[0] else 13)
    ok(zone.api.delete("/v1/channels/hook/given-up"))
    assert len(messages_of(zone.api)) == left[0]


@pytest.mark.parametrize(
    ("path", "reply", "delivered"),
    [
        ("/robot/send", b'{"errcode": 300001, "errmsg": "token is not exist"}', False),
        ("/open-apis/bot/v2/hook/a", b'{"code": 19002, "msg": "params error"}', False),
        ("/robot/send", b'{"errcode": 0}', True),
        ("/alerts", b'{"code": 1, "msg": "stored"}', True),
        ("/alerts", b"[1]", True),
        ("/alerts", b"Thanks" * 1000, True),
    ],
    ids=range(6),
)
def test_an_error_code_in_a_reply_of_200_is_no_delivery(receiver, path, reply, delivered):
    receiver.reply = reply
    settings = ChannelSettings(**receiver.channel | {"url": receiver.url + path})
    attempt = senders.send(settings, channels.addressed(messages.TEST))
    assert (attempt.problem is None) == delivered
    assert delivered or (attempt.failure == "refusal" and "Apprise URL" in attempt.problem)


@pytest.mark.parametrize(
    ("url", "secret", "expected"),
    [
        ("oapi.dingtalk.com/robot/send?access_token=ab12", SECRET, "dingtalk://ab12"),
        ("oapi.dingtalk.com/robot/send?access_token=ab12", SIGNING, f"dingtalk://{SIGNING}@ab12"),
        ("open.feishu.cn/open-apis/bot/v2/hook/ab-12", None, "feishu://ab-12"),
        ("open.larksuite.com/open-apis/bot/v2/hook/ab-12", SECRET, "lark://ab-12"),
        ("qyapi.weixin.qq.com/cgi-bin/webhook/send?key=ab-12", SECRET, "wecombot://ab-12"),
    ],
)
def test_a_chat_bots_url_is_turned_into_its_apprise_form(url, secret, expected):
    """Whether it is sent now or was stored as a webhook. Nothing is sent to it here."""
    given = {"kind": "webhook", "url": f"https://{url}", "secret": secret}
    for settings in (ChannelSettings(**given), ChannelSettings.stored(given)):
        assert (settings.kind, settings.url, settings.secret) == ("apprise", expected, None)


def test_zones_and_endings_change_without_the_url(zone, receiver):
    ok(zone.api.put("/v1/channels/hook", json=receiver.channel | {"zones": ["a"], "endings": True}))
    changed = ok(zone.api.patch("/v1/channels/hook", json={"zones": None}))
    assert (changed["zones"], changed["endings"]) == (None, True)
    assert changed == channel(zone.api)
    assert ok(zone.api.post("/v1/channels/hook/test"))["delivered"]


@through_scheduler
def test_a_mute_holds_retries_and_endings_through_its_extension(zone, receiver, told):
    def mute(duration):
        ok(zone.api.put(f"{zone.path}/mute", json={"until": iso(zone.now + duration)}))

    receiver.status = 503
    zone.run(HOUR, extra=40)
    assert len(told()) == 1
    receiver.status = 200
    mute(3 * HOUR)
    [alert] = zone.run(2 * HOUR)
    mute(3 * HOUR)
    zone.run(2 * HOUR)
    assert alert["ended"]
    assert at(ok(zone.api.get(zone.path))["state"]["muted_until"]) == zone.now + HOUR
    assert len(told()) == 1
    assert [message["state"] for message in messages_of(zone.api)] == ["muted", "muted"]
    zone.run(HOUR)
    assert told()[1:] == [("raised", "new"), ("ended", "over")]


def test_a_mute_holds_back_what_ends_within_it_and_no_more(zone, receiver):
    ok(zone.api.put("/v1/channels/hook", json=receiver.channel | {"endings": True}))
    mute = f"{zone.path}/mute"
    for until in (zone.now - HOUR, zone.now + 40 * DAY):
        assert zone.api.put(mute, json={"until": iso(until)}).status_code == 422
    ok(zone.api.put(mute, json={"until": iso(zone.now + 5 * HOUR)}))
    for hours, extra in [(1, 40), (2, 0), (1, 40)]:
        alerts = zone.run(hours * HOUR, extra=extra)
        zone.deliver()
    assert (len(alerts), receiver.messages) == (2, [])
    zone.run(HOUR, extra=40)
    zone.deliver()
    assert [message["alert"]["id"] for message in receiver.messages] == [alerts[0]["id"]]


def test_a_hanging_receiver_holds_up_nothing(zone, receiver, monkeypatch):
    with webhook_receiver() as hanging:
        hanging.answering.clear()
        monkeypatch.setattr(senders, "TIMEOUT_SECONDS", 200)
        ok(zone.api.put("/v1/channels/hanging", json=hanging.channel))
        ok(zone.api.put("/v1/channels/hook", json=receiver.channel | {"endings": True}))
        for count, extra in enumerate([40, 0], 1):
            zone.run(HOUR if extra else 3 * SLOT, extra=extra)
            delivery.deliver_due(zone.api.runtime, lambda: True)
            eventually(lambda: hanging.calls and not channel(zone.api)["waiting"])
            assert len(receiver.messages) == count
        assert channel(zone.api, "hanging")["waiting"] == 1

        monkeypatch.setattr(senders, "TIMEOUT_SECONDS", 0.2)
        trial = ok(zone.api.post("/v1/channels/hanging/test"))
        assert "did not answer" in trial["problem"]
    zone.deliver()


def test_a_mail_server_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr(senders, "TIMEOUT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"mailto://127.0.0.1:{mute.getsockname()[1]}?from=a@example.org&cto=900&rto=900"
        settings = ChannelSettings(kind="apprise", url=url)
        attempt = senders.send(settings, channels.addressed(messages.TEST))
    assert attempt.failure == "outage"
    assert "did not answer" in attempt.problem


def test_a_failed_call_names_its_cause(receiver):
    def problem(url):
        channel = ChannelSettings(**receiver.channel | {"url": url})
        return senders.send(channel, channels.addressed(messages.TEST)).problem

    assert "ConnectionRefusedError" in problem(f"http://127.0.0.1:{free_port()}")
    assert "SSLError" in problem(receiver.url.replace("http", "https"))


def test_only_an_admin_has_channels_and_no_reply_holds_a_secret(api, receiver):
    key = keys.create(api.runtime.database, "desk", "operate")
    assert api.put("/v1/channels/a", json=receiver.channel, headers=bearer(key)).status_code == 403
    assert api.get("/v1/channels", headers=bearer(key)).status_code == 403
    mail = {"kind": "apprise", "url": f"mailto://me:{SECRET}@127.0.0.1:{free_port()}?from=a@b.org"}
    wrong = [
        receiver.channel | {"url": f"ftp://{TOKEN}"},
        receiver.channel | {"secret": None},
        receiver.channel | {"secret": SECRET * 20},
        {"url": TOKEN, "secret": SECRET},
        mail | {"url": f"nothing://{TOKEN}"},
    ]
    replies = [api.put("/v1/channels/a", json=settings) for settings in wrong]
    for settings in (receiver.channel, mail):
        replies += [api.put("/v1/channels/a", json=settings), api.post("/v1/channels/a/test")]
        replies += [api.get("/v1/channels")]
    replies += [api.delete("/v1/channels/a"), api.get("/v1/channels/a")]
    assert [reply.status_code for reply in replies] == [422] * 5 + [201] + [200] * 5 + [204, 404]
    assert [reply.json()["delivered"] for reply in replies[6:10:3]] == [True, False]
    assert not [reply.text for reply in replies if SECRET in reply.text or TOKEN in reply.text]


def test_two_processes_raise_and_send_a_burst_once_and_log_no_secret(
    database_url, receiver, tmp_path
):
    env, log = environment(database_url, TRAINING_PROCESSES="1"), tmp_path / "log"
    receiver.status = 503
    with spawned(env, log) as one, spawned(env, log) as other:
        ok(one.put("/v1/channels/hook", json=receiver.channel))
        ok(one.put("/v1/zones/north", json=SETTINGS))
        times, flow = simulated(slot_of(clock.now()), 12)
        post(other, "north", times, flow + 60 * (times >= times[-6]))
        ok(other.post("/v1/zones/north/train?wait=true"))
        eventually(lambda: channel(one)["problem"], 200)
        refused, receiver.status = len(receiver.calls), 200
        eventually(lambda: channel(one)["last_delivered"])
        [alert] = ok(one.get("/v1/zones/north/alerts"))["alerts"]
    manual, example = Path(__file__).parents[2] / "docs/channels.md", {}
    exec(manual.read_text().split("```python")[1].split("```")[0], example)
    assert example["is_from_diurnal"](*receiver.calls[-1], SECRET)
    assert not example["is_from_diurnal"](*receiver.calls[-1], "another secret")
    assert alert["kind"] == "high_flow"
    assert receiver.messages == [receiver.messages[0]] * (refused + 1)
    assert "delivery failed" in log.read_text()
    assert SECRET not in log.read_text()
    assert TOKEN not in log.read_text()


def test_the_scheduler_sends_nothing_in_a_mute_and_then_one_mail_each(database_url, mail, receiver):
    mail.refusals = {"dead@x.org": "550 No such user"}
    receiver.reply = b'{"errcode": 300001}'
    with running(database_url, scheduler=True) as api, mail.serving():
        ok(api.put("/v1/channels/mail", json=mail.channel("to=a@x.org,dead@x.org,b@x.org")))
        ok(api.put("/v1/channels/hook", json=receiver.channel))
        ok(api.put("/v1/zones/north", json=SETTINGS))
        ok(api.put("/v1/zones/north/mute", json={"until": iso(clock.now() + HOUR)}))
        times, flow = simulated(slot_of(clock.now()), 12)
        post(api, "north", times, flow + 60 * (times >= times[-6]))
        ok(api.post("/v1/zones/north/train?wait=true"))
        eventually(lambda: ok(api.get("/v1/zones/north/alerts"))["alerts"], 200)
        assert not messages_of(api, "mail") + mail.received

        ok(api.delete("/v1/zones/north/mute"))
        eventually(lambda: channel(api, "mail")["given_up"] and channel(api)["problem"])
        assert (channel(api)["waiting"], channel(api)["last_delivered"]) == (1, None)
    assert mail.recipients() == ["a@x.org", "b@x.org"]


def test_a_change_of_zones_does_not_put_back_a_replaced_url(zone, receiver, monkeypatch):
    ok(zone.api.put("/v1/channels/hook", json=receiver.channel))
    moved, note, puts = receiver.channel | {"url": "http://127.0.0.1:1/"}, stored_channels.note, []

    def note_during_a_put(*arguments, **values):
        puts.append(pool.submit(zone.api.put, "/v1/channels/hook", json=moved))
        wait(puts, timeout=1)  # it has to wait for this transaction
        note(*arguments, **values)

    monkeypatch.setattr(stored_channels, "note", note_during_a_put)
    with ThreadPoolExecutor() as pool:
        ok(zone.api.patch("/v1/channels/hook", json={"endings": True}))
    ok(puts[0].result())
    assert channel(zone.api)["target"] == "http://127.0.0.1:1"
