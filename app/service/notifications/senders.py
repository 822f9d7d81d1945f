"""One attempt to hand one message to a webhook, a mail server, or a service that Apprise knows."""

import asyncio
import hashlib
import hmac
import smtplib
import ssl
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from email.message import EmailMessage
from email.utils import formataddr, formatdate
from typing import Any, Literal, NamedTuple

import httpx
import orjson

from app import clock
from app.core.errors import root_cause
from app.core.time import SECOND
from app.service.notifications.channel_settings import ChannelSettings

TIMEOUT_SECONDS = 15
LONGEST_REPLY = 4096  # bytes that are read of a webhook's

# An outage may pass by itself, a refusal once someone mends a setting, and a bounce is final.
Failure = Literal["outage", "refusal", "bounce"]


class Attempt(NamedTuple):
    problem: str | None = None  # None: every recipient has the message
    failure: Failure = "outage"
    reached: Sequence[str] = ()  # the recipients that got it this time, where there are several


def send(
    channel: ChannelSettings, message: dict[str, Any], reached: Collection[str] = ()
) -> Attempt:
    """To the recipients that earlier attempts have not `reached`.

    A problem is put in our own words, since a library's or a receiver's might quote the URL.
    """
    try:
        if channel.secret:
            return asyncio.run(_post(channel.url, channel.secret, message))
        service = channel.service()
        is_plain_mail = service.protocol == "mailto" and service.pgp_mode == "no"
        return (_mail if is_plain_mail else _notify)(service, message, reached)
    except Exception as error:
        cause = root_cause(error)
        if isinstance(error, TimeoutError) or cause == "TimeoutError":
            return Attempt(f"The receiver did not answer within {TIMEOUT_SECONDS} seconds.")
        return Attempt(f"The receiver could not be reached ({cause}).")


async def _post(url: str, secret: str, message: dict[str, Any]) -> Attempt:
    body, timestamp = orjson.dumps(message), str(clock.now() // SECOND)
    signature = hmac.digest(secret.encode(), f"{timestamp}.".encode() + body, "sha256").hex()
    headers = {
        "Accept-Encoding": "identity",
        "Content-Type": "application/json",
        "Diurnal-Delivery": message["delivery"],
        "Diurnal-Timestamp": timestamp,
        "Diurnal-Signature": f"sha256={signature}",
    }
    async with (
        asyncio.timeout(TIMEOUT_SECONDS) as limit,
        httpx.AsyncClient(timeout=None, follow_redirects=False) as client,
        client.stream("POST", url, content=body, headers=headers) as reply,
    ):
        if not reply.is_success:
            busy = reply.is_server_error or reply.status_code in (408, 429)
            problem = f"The receiver answered {reply.status_code}."
            return Attempt(problem, "outage" if busy else "refusal")
        limit.reschedule(None)  # it has the message, even if the rest of its reply never comes
        if code := await _error_code(reply):
            advice = "If it is a chat bot, give the channel its Apprise URL, as dingtalk://TOKEN."
            return Attempt(f"The receiver answered with error code {code}. {advice}", "refusal")
        return Attempt()


async def _error_code(reply: httpx.Response) -> int:
    """Chat bots refuse with status 200, and a code in the body. Any other body gives 0."""
    # Other receivers use `code` for success too.
    field = "code" if "/open-apis/bot/" in reply.url.path else "errcode"
    with suppress(TimeoutError, httpx.HTTPError, ValueError, LookupError, TypeError):
        async with asyncio.timeout(TIMEOUT_SECONDS):
            start = await anext(reply.aiter_raw(LONGEST_REPLY), b"")
        code = int(orjson.loads(start)[field])
        return 0 if code == reply.status_code else code
    return 0


def _mail(service: Any, message: dict[str, Any], reached: Collection[str]) -> Attempt:
    """Apprise reads the URL but does not send, since it keeps each address's fate to itself."""
    to = [address for _, address in service.targets]
    due = sorted({*to, *service.cc, *service.bcc}.difference(reached))
    if not due:
        return Attempt() if reached else Attempt("The channel has no valid address.", "refusal")
    name, sender = service.from_addr
    headers = {
        "Subject": message["title"],
        "From": formataddr((name, sender)),
        "To": ", ".join(to),
        "Cc": ", ".join(sorted(service.cc - service.bcc)),
        "Reply-To": ", ".join(sorted(service.reply_to)),
        "Date": formatdate(clock.now() / SECOND),
        "Message-ID": f"<{message['delivery']}@diurnal>",  # mailboxes drop repeats by it
    }
    mail = EmailMessage()
    for header, value in (headers | service.headers).items():
        if value:
            mail[header] = value
    mail.set_content(message["text"], cte="quoted-printable")

    try:
        with _mail_server(service) as server:
            refused = server.send_message(mail, sender, due)
        taken = [address for address in due if address not in refused]
    except smtplib.SMTPRecipientsRefused as error:
        refused, taken = error.recipients, []
    except smtplib.SMTPResponseException as error:
        what = "login" if isinstance(error, smtplib.SMTPAuthenticationError) else "message"
        problem = f"The mail server refused the {what} ({error.smtp_code})."
        return Attempt(problem, "refusal" if error.smtp_code >= 500 else "outage")
    if not refused:
        return Attempt(reached=taken)
    addresses = ", ".join(f"{address} ({code})" for address, (code, _) in refused.items())
    final = all(code >= 500 for code, _ in refused.values())
    return Attempt(f"The mail server refused {addresses}.", "bounce" if final else "outage", taken)


@contextmanager
def _mail_server(service: Any) -> Iterator[smtplib.SMTP]:
    context = ssl.create_default_context()
    if not service.verify_certificate:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    address = service.smtp_host, service.port
    server = (
        smtplib.SMTP_SSL(*address, timeout=TIMEOUT_SECONDS, context=context)
        if service.secure_mode == "ssl"
        else smtplib.SMTP(*address, timeout=TIMEOUT_SECONDS)
    )
    hang_up = threading.Timer(TIMEOUT_SECONDS, server.close)  # `timeout` is for each step alone
    hang_up.start()
    with closing(server):
        try:
            if service.secure_mode == "starttls":
                server.starttls(context=context)
            if service.user and service.password:
                server.login(service.user, service.password)
            yield server
        finally:
            hang_up.cancel()
        with suppress(OSError):  # the mail is sent, however the server takes its leave
            server.quit()


def _notify(service: Any, message: dict[str, Any], reached: Collection[str]) -> Attempt:
    """Apprise's plugins ask and tell who has a message. It remembers that for one call only."""
    from apprise import Apprise

    taken: list[str] = []

    def digest(recipient: object) -> str:  # a recipient can be a token
        return hashlib.sha256(repr(recipient).encode()).hexdigest()

    def is_delivered(recipient: object, per_message: bool = False) -> bool:
        return digest(recipient) in reached

    def mark_delivered(recipient: object, per_message: bool = False) -> None:
        if type(recipient) is not object:  # Apprise's own marker for a piece of a long message
            taken.append(digest(recipient))

    service.is_delivered, service.mark_delivered = is_delivered, mark_delivered
    service.retry = 0  # the outbox retries
    sent = Apprise(service).notify(
        message["text"], message["title"], "warning", body_format="text", timeout=TIMEOUT_SECONDS
    )
    problem = None if sent else "The service could not be reached, or refused the message."
    return Attempt(problem, reached=list(taken))
