"""A real SMTP server on this machine."""

import email
import email.policy
import ssl
import subprocess
from contextlib import contextmanager

from tests.support import free_port


class MailServer:
    """`refusals` holds its answers by address, and `received` each recipient with its mail."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.refusals, self.received = {}, []

    def channel(self, query):
        url = f"mailto://127.0.0.1:{self.port}?from=diurnal@example.org&{query}"
        return {"kind": "apprise", "url": url}

    def recipients(self):
        return sorted(recipient for recipient, _ in self.received)

    @contextmanager
    def serving(self, mode=None, login=None):
        """With a `mode` of "starttls" or "ssl", it gives the file of its certificate."""
        from aiosmtpd.controller import Controller
        from aiosmtpd.smtp import AuthResult

        def authenticate(server, session, envelope, mechanism, given):
            return AuthResult(success=tuple(map(bytes.decode, given)) == login, handled=False)

        options, certificate = {"authenticator": authenticate}, self.folder / "certificate.pem"
        if mode:
            options["ssl_context" if mode == "ssl" else "tls_context"] = _self_signed(certificate)

        options["auth_require_tls"] = mode == "starttls"  # it knows of no other TLS
        server = Controller(self, "127.0.0.1", self.port, ready_timeout=60, **options)
        server.start()
        try:
            yield certificate
        finally:
            server.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        letter = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.received += [(recipient, letter) for recipient in envelope.rcpt_tos]
        return "250 OK"


def _self_signed(certificate):
    key = certificate.with_name("key.pem")
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext"
    command += " subjectAltName=IP:127.0.0.1"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *files], check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    return context
