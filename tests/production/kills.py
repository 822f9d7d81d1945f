"""Rounds of kill -9 during ingestion and training. The tests run a few, bench/kill.py many."""

import random
import signal
import time
from contextlib import closing
from functools import partial

import httpx

from app.core.time import HOUR
from app.store import tables
from app.store.engine.database import Database
from tests.production.gateway import Gateway, repeating
from tests.production.processes import await_end, family, signal_all
from tests.support import at, environment, eventually, ok, spawned, trained_zone

ZONES = ("north", "south")


class Trial:
    """With `postgres`, that server is killed too whenever all the service's processes are."""

    def __init__(self, url, log, postgres=None, seed=0):
        self.url, self.log, self.postgres, self.chance = url, log, postgres, random.Random(seed)
        self.gateways = [Gateway(f"gateway{number}") for number in range(4)]
        self.models, self.sound, self.cut_short = [], {}, {"batches": 0, "trainings": 0}

    def run(self, rounds):
        """Yields the number of each round whose kill has been checked."""
        env = environment(self.url, SCHEDULER="false", TRAINING_PROCESSES="1")
        for number in range(rounds + 1):
            with spawned(env, self.log) as api:
                if number == 0:
                    self._prepare(api)
                else:
                    self._check(api, everything=number == rounds)
                    yield number
                if number < rounds:
                    self._kill(api, everything=number % 2 == 0)

    def _prepare(self, api):
        for seed, zone in enumerate(ZONES):
            trained_zone(api, zone, at("2026-05-04T00:00+02:00"), 7, step=HOUR, seed=seed)
        for gateway in self.gateways:
            ok(gateway.send(api))
        self.sound = self._stored_models(), self._forecasts(api)

    def _kill(self, api, everything):
        def train(zone):
            self.models.append(ok(api.post(f"/v1/zones/{zone}/train?wait=true"))["model"])

        def until_killed(kind, call, *arguments):
            try:
                call(*arguments)
            except httpx.TransportError as error:
                assert killed, error
                self.cut_short[kind] += not isinstance(error, httpx.ConnectError)
                time.sleep(0.05)

        killed, before = False, len(self.models)
        with repeating(*(partial(until_killed, "trainings", train, zone) for zone in ZONES)):
            eventually(lambda: len(self.models) > before)
            sends = (lambda gateway=gateway: ok(gateway.send(api)) for gateway in self.gateways)
            with repeating(*(partial(until_killed, "batches", send) for send in sends)):
                time.sleep(self.chance.uniform(0.2, 1))
                killed, processes = True, family(api.process)
                signal_all(processes if everything else processes[:1], signal.SIGKILL)
                if everything and self.postgres:
                    self.postgres.kill()
        await_end(processes)  # no worker outlives its service
        if everything and self.postgres:
            self.postgres.start()

    def _check(self, api, everything):
        for gateway in self.gateways:
            gateway.check(api, 0 if everything else gateway.checked)
        # The readings never change, so every model of a zone must be the same, to the last digit.
        first, forecasts = self.sound
        expected = {row.zone_id: row.parameters for row in first}
        stored = self._stored_models()
        assert all(row.parameters == expected[row.zone_id] and row.report for row in stored)
        assert set(self.models[-10:]) <= {row.id for row in stored}  # older ones are pruned
        assert self._forecasts(api) == forecasts

    def _stored_models(self):
        with closing(Database(self.url)) as database, database.read() as connection:
            if database.file:
                assert connection.exec_driver_sql("PRAGMA quick_check").scalar() == "ok"
            return connection.execute(tables.models.select()).all()

    @staticmethod
    def _forecasts(api):
        return [ok(api.get(f"/v1/zones/{zone}/forecast?start=latest"))["days"] for zone in ZONES]
