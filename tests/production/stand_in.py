"""A local weather service, which can be made to hang."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from app import clock
from app.demand.time import HOUR


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.weather_calls.append(self.path)
        hour = clock.now() // HOUR * 3600
        body = {"hourly": {"time": [hour], "temperature_2m": [12], "precipitation": [0]}}
        self.server.answering.wait()
        with suppress(OSError):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def standing_in():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.weather_calls, server.answering = [], threading.Event()
        server.answering.set()
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield server
        finally:
            server.answering.set()
            server.shutdown()
