from contextlib import nullcontext

import pytest

from app import clock
from tests.alerts.simulation import ScheduledSimulation, Simulation
from tests.stand_ins import webhook_receiver
from tests.support import ok


@pytest.fixture
def zone(api, name, monkeypatch, request):
    """A zone that has been live for a round, on a clock that the test moves."""
    scheduled = hasattr(request, "param")  # by `through_scheduler`
    simulation = (ScheduledSimulation if scheduled else Simulation)(api, name)
    monkeypatch.setattr(clock, "now", lambda: simulation.now)
    with simulation.running() if scheduled else nullcontext():
        simulation.begin()
        yield simulation
    ok(api.delete(f"/v1/zones/{name}"))
    for channel in ok(api.get("/v1/channels"))["channels"]:
        ok(api.delete(f"/v1/channels/{channel['id']}"))


@pytest.fixture
def receiver():
    with webhook_receiver() as server:
        yield server


@pytest.fixture
def told(zone, receiver):
    """A function that gives the event and reason of each message that has been sent."""

    def deliver():
        zone.deliver()
        return [(message["event"], message["reason"]) for message in receiver.messages]

    ok(zone.api.put("/v1/channels/hook", json=receiver.channel | {"endings": True}))
    return deliver
