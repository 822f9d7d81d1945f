"""Local stand-ins for what alerts are sent to."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SECRET, TOKEN = "a-secret-to-sign-with", "a-token-in-the-url"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.calls.append((self.headers, body))
        self.server.messages.append(json.loads(body))
        self.server.answering.wait()
        with suppress(OSError):
            self.send_response(self.server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def webhook_receiver():
    """It answers with `status`, and hangs while `answering` is clear."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}/{TOKEN}"
        server.channel = {"kind": "webhook", "url": url, "secret": SECRET}
        server.calls, server.messages, server.status = [], [], 200
        server.answering = threading.Event()
        server.answering.set()
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield server
        finally:
            server.answering.set()
            server.shutdown()
