"""A sender that remembers what the service acknowledged."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from app.core.time import SECOND
from tests.support import at, iso, ok

START = at("2026-01-01T00:00Z")


class Gateway:
    """Reading number n has the value n, at n seconds after START."""

    def __init__(self, meter, size=50):
        self.meter, self.size = meter, size
        self.sent, self.checked, self.acknowledged = 0, 0, set()

    def send(self, api):
        batch = range(self.sent, self.sent + self.size)
        self.sent += self.size
        lines = (f"{iso(START + number * SECOND)},{number}\n" for number in batch)
        reply = api.post("/v1/readings", content=f"time,{self.meter}\n{''.join(lines)}")
        if reply.is_success:
            assert reply.json()["accepted"] == self.size
            self.acknowledged.update(batch)
        return reply

    def stored(self, api, since=0):
        numbers = []
        query = {"meter": self.meter, "start": iso(START + since * SECOND)}
        page = api.get("/v1/readings", params=query)
        while True:
            for row in ok(page)["readings"]:
                assert at(row["time"]) == START + row["value"] * SECOND
                numbers.append(int(row["value"]))
            if not page.json()["next"]:
                return numbers
            page = api.get(page.json()["next"])

    def check(self, api, since=0):
        """Nothing acknowledged is missing, and no batch is there in part."""
        stored = self.stored(api, since)
        lost = {number for number in self.acknowledged if number >= since} - set(stored)
        assert not lost, f"{self.meter} lost {len(lost)} acknowledged readings"
        assert len(stored) == self.size * len({number // self.size for number in stored})
        self.checked = self.sent


@contextmanager
def repeating(*calls):
    """Each call again and again in a thread of its own, until the block ends."""
    stop = threading.Event()

    def repeat(call):
        while not stop.is_set():
            call()

    with ThreadPoolExecutor(len(calls)) as pool:
        threads = [pool.submit(repeat, call) for call in calls]
        try:
            yield
        finally:
            stop.set()
            for thread in threads:
                thread.result()
