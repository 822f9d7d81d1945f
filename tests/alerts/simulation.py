"""A simulated zone that lives through the real service, faster than the clock."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest

from app.core.time import DAY, SLOT
from app.metering.simulation import simulated_flow
from app.service.alerting import live_round
from app.service.forecasting import hourly_round, training
from app.service.notifications import delivery
from app.service.runtime import schedule
from app.service.runtime.workers import Workers
from tests.support import ZONE, at, eventually, iso, ok, post

START = at("2026-05-12T08:00")  # a Tuesday
# Less sensitive, so that no chance alert comes between a test and its event.
SETTINGS = ZONE | {"unit": "L/s", "sensitivity": 0.5}

through_scheduler = pytest.mark.parametrize("zone", ["scheduler"], indirect=True)


class Simulation:
    def __init__(self, api, name, days=12):
        self.api, self.name, self.path = api, name, f"/v1/zones/{name}"
        self.now, self._sent = START - SLOT, START - days * DAY

    def begin(self, **settings):
        ok(self.api.put(self.path, json=SETTINGS | settings))
        self.send()
        training.train_zone(self.api.runtime.database, self.name)
        self.detect()

    def send(self, extra=0, value=None):
        """The readings up to now, around 100 L/s."""
        times, self._sent = np.arange(self._sent, self.now + 1, SLOT), self.now + SLOT
        flow = simulated_flow(times, timezone=ZONE["timezone"]) + extra
        post(self.api, self.name, times, flow if value is None else np.full(len(times), value))

    def detect(self):
        live_round.detect_zone(self.api.runtime.database, self.name, self.now)
        hourly_round.update_zones(self.api.runtime.database, [self.name], self.now)

    def run(self, duration, extra=0, value=None):
        """Let time pass with that much more flow, or on one value. Returns the alerts."""
        self.now += duration
        self.send(extra, value)
        self.detect()
        return self.alerts()

    def wait(self, duration):
        """Let time pass without a reading."""
        self.now += duration
        self.detect()
        return self.alerts()

    def alerts(self, **period):
        params = {name: iso(time) for name, time in period.items()}
        return ok(self.api.get(f"{self.path}/alerts", params=params))["alerts"]

    def summary(self):
        rows = ok(self.api.get("/v1/overview"))["zones"]
        return next(row for row in rows if row["id"] == self.name)

    def act(self, alert, action, **body):
        return self.api.post(f"{self.path}/alerts/{alert['id']}/{action}", json=body)

    def deliver(self):
        """One round of the outbox, to its end."""
        delivery.deliver_due(self.api.runtime, lambda: True)
        _await_deliveries()


class ScheduledSimulation(Simulation):
    """Its rounds are left to the scheduler, which must itself find that they are due."""

    @contextmanager
    def running(self):
        """The workers are threads, which share the test's clock.

        A job runs only when the test waits for it, so none comes between time and its readings.
        """
        self._wanted = set()

        def when_wanted(name):
            job, _ = schedule.JOBS[name]

            def poll(runtime, leading):
                if name in self._wanted:
                    job(runtime, leading)
                    self._wanted.remove(name)

            return poll, 0.02

        jobs = {name: when_wanted(name) for name in ("heartbeat", "watch", "forecasts", "delivery")}
        workers = {name: Workers(1, 0, ThreadPoolExecutor(1)) for name in ("trainers", "detectors")}
        runtime = replace(self.api.runtime, **workers)
        with patch.object(schedule, "JOBS", jobs), schedule.scheduled(runtime):
            yield

    def _await(self, *jobs):
        for job in jobs:
            self._wanted.add(job)
            eventually(lambda: not self._wanted)

    def detect(self):
        self._await("heartbeat", "watch", "forecasts")

    def deliver(self):
        self._await("delivery")
        _await_deliveries()


def _await_deliveries():
    for thread in threading.enumerate():
        if thread.name == "job delivery":
            thread.join()
