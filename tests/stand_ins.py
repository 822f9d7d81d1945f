"""Local stand-ins for the servers that Diurnal calls."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from app import clock
from app.core.time import DAY, HOUR, SECOND
from tests.support import at

SECRET, TOKEN = "a-secret-to-sign-with", "a-token-in-the-url"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.server.reply_to(self)
        self.server.answering.wait()
        with suppress(OSError):
            self.send_response(
                self.server.refusals.get(self.path.split("?")[0], self.server.status)
            )
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def _serving(reply_to):
    """It answers with `status`, and hangs while `answering` is clear."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.reply_to, server.calls, server.status = reply_to, [], 200
        server.refusals = {}  # statuses, by path
        server.answering = threading.Event()
        server.answering.set()
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield server
        finally:
            server.answering.set()
            server.shutdown()


@contextmanager
def webhook_receiver():
    """Its `calls` are headers and bodies, and `messages` the bodies as read. It sends `reply`."""

    def note(request):
        body = request.rfile.read(int(request.headers["content-length"]))
        server.calls.append((request.headers, body))
        server.messages.append(json.loads(body))
        return server.reply

    with _serving(note) as server:
        server.channel = {"kind": "webhook", "url": f"{server.url}/{TOKEN}", "secret": SECRET}
        server.messages, server.reply = [], b""
        yield server


@contextmanager
def weather_service():
    """As Open-Meteo's documentation says, unless it `babbles`. `calls` are paths and queries."""

    def hourly_weather(request):
        url = urlsplit(request.path)
        query, today = dict(parse_qsl(url.query)), clock.now() // DAY * DAY
        server.calls.append((url.path, query))
        if url.path in server.refusals:
            reason = f"Not in the plan of {query.get('apikey')}"
            return json.dumps({"error": True, "reason": reason}).encode()
        if url.path == "/v1/archive":
            span = at(query["start_date"]), at(query["end_date"]) + DAY
        else:
            span = today - int(query["past_days"]) * DAY, today + int(query["forecast_days"]) * DAY
        times = [time // SECOND for time in range(*span, HOUR)]
        hourly = {
            "time": times,
            "temperature_2m": [None] + [12.5] * (len(times) - 1),
            "precipitation": [0.5] * len(times),
        }
        return b"<html>" if server.babbles else json.dumps({"hourly": hourly}).encode()

    with _serving(hourly_weather) as server:
        server.babbles = False
        yield server
