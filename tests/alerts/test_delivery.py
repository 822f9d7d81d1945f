import email
import hmac
import socket
from importlib.util import find_spec
from pathlib import Path

from app import clock
from app.core.time import DAY, HOUR, MINUTE, SECOND, SLOT, slot_of
from app.service.catalog import keys
from app.service.notifications import channels, delivery, messages, senders
from tests.alerts.simulation import SETTINGS
from tests.stand_ins import SECRET, TOKEN, webhook_receiver
from tests.support import (
    bearer,
    environment,
    eventually,
    free_port,
    iso,
    ok,
    post,
    simulated,
    spawned,
)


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


def test_email_arrives_once_its_server_is_up(zone, require):
    require(find_spec("aiosmtpd"), "needs aiosmtpd")
    from aiosmtpd.controller import Controller

    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content)))
            return "250 OK"

    inbox, port = Inbox(), free_port()
    url = f"mailto://127.0.0.1:{port}?from=diurnal@example.org&to=duty@example.org"
    ok(zone.api.put("/v1/channels/mail", json={"kind": "apprise", "url": url}))
    [alert] = zone.run(HOUR, extra=40)
    zone.deliver()
    assert channel(zone.api, "mail")["waiting"] == 1

    server = Controller(inbox, "127.0.0.1", port, ready_timeout=60)
    server.start()
    zone.now += MINUTE
    zone.deliver()
    server.stop()
    [(recipients, mail)] = inbox
    assert (recipients, mail["Subject"]) == (["duty@example.org"], f"High flow in {zone.name}")
    text = b"".join(part.get_payload(decode=True) or b"" for part in mail.walk()).decode()
    assert f"{alert['size']:+g}" in text
    assert "10:00" in text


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
        assert senders.send(senders.ChannelSettings(kind="apprise", url=url), messages.TEST)


def test_a_failed_call_names_its_cause(receiver):
    def problem(url):
        channel = senders.ChannelSettings(**receiver.channel | {"url": url})
        return senders.send(channel, channels.addressed(messages.TEST))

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
    manual, example = Path(__file__).parents[2] / "docs/alerts.md", {}
    exec(manual.read_text().split("```python")[1].split("```")[0], example)
    assert example["is_from_diurnal"](*receiver.calls[-1], SECRET)
    assert not example["is_from_diurnal"](*receiver.calls[-1], "another secret")
    assert alert["kind"] == "high_flow"
    assert receiver.messages == [receiver.messages[0]] * (refused + 1)
    assert "delivery failed" in log.read_text()
    assert SECRET not in log.read_text()
    assert TOKEN not in log.read_text()
