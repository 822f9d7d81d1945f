"""What every timing needs: a real server, a light client, simulated readings and a stopwatch."""

import json
import socket
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import httpx
import numpy as np
import psutil

from app import clock
from app.core.time import DAY, HOUR, SLOT, Duration, Instant, slot_of
from app.metering.simulation import simulated_flow, with_faults
from app.service.catalog import keys
from app.store.engine.database import Database
from tests.production.postgres import own_postgres
from tests.support import ZONE, environment, ok, post, spawned


class Figure(NamedTuple):
    """Two measures of which less is better: seconds, unless `unit` says otherwise."""

    path: str
    ours: float
    baseline: str
    theirs: float
    goal: float | None = None  # for theirs / ours
    unit: str = "s"


@dataclass
class Rig:
    api: httpx.Client
    database: Database
    env: dict[str, str]
    folder: Path
    seed: int

    def key(self, role: keys.Role) -> str:
        return keys.create(self.database, f"{role}-{time.monotonic_ns()}", role)

    def history(self, days: float, ago: Duration = 6 * HOUR) -> tuple[np.ndarray, np.ndarray]:
        """Simulated, with faults in all but the last day."""
        end = slot_of(clock.now() - ago)
        times = np.arange(end - int(days * DAY), end, SLOT)
        flow = simulated_flow(times, timezone=ZONE["timezone"], seed=self.seed).round(2)
        old = times < end - DAY
        dirty = with_faults(times[old], flow[old], self.seed)
        return np.append(dirty[0], times[~old]), np.append(dirty[1], flow[~old])

    def zone(self, name: str, days: float, **when: Duration) -> tuple[np.ndarray, np.ndarray]:
        ok(self.api.put(f"/v1/zones/{name}", json=ZONE))
        post(self.api, name, *(history := self.history(days, **when)))
        self.train(name)
        return history

    def train(self, name: str) -> None:
        ok(self.api.post(f"/v1/zones/{name}/train?wait=true"))


@contextmanager
def storage(kind: str) -> Iterator[tuple[str, Path]]:
    """An empty database with its default settings, and a folder for files."""
    server = own_postgres() if kind == "postgresql" else nullcontext()
    with TemporaryDirectory() as folder, server as postgres:
        yield postgres.url if postgres else f"sqlite:///{folder}/diurnal.db", Path(folder)


@contextmanager
def serving(
    url: str,
    folder: Path,
    seed: int,
    *,
    scheduler: bool = False,
    checkout: Path | None = None,
    **variables: str,
) -> Iterator[Rig]:
    """With a `checkout`, it is that one's code that serves."""
    env = environment(url, SCHEDULER=str(scheduler), **variables)
    if checkout:
        env["PYTHONPATH"] = str(checkout.resolve())
    with spawned(env, folder / "log") as api, closing(Database(url, timeout=False)) as database:
        yield Rig(api, database, env, folder, seed)


class Wire:
    """A client so light that its own cost does not hide the difference between two servers."""

    def __init__(self, api: httpx.Client, key: str = "") -> None:
        self._socket = socket.create_connection((api.base_url.host, api.base_url.port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._replies = self._socket.makefile("rb")
        self._common = f"Host: bench\r\nAuthorization: Bearer {key}\r\n"

    def __call__(self, path: str, body: bytes = b"", header: str = "", expect: int = 200) -> bytes:
        start = f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\n{self._common}{header}"
        self._socket.sendall(f"{start}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        status, length = int(self._replies.readline().split()[1]), 0
        while (line := self._replies.readline()) != b"\r\n":
            if line.startswith(b"content-length"):
                length = int(line[15:])
        reply = self._replies.read(length)
        if status != expect:
            raise RuntimeError(f"{path}: {status} {reply[:300]!r}")
        return reply


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def processor_time(processes: Iterable[psutil.Process]) -> list[float]:
    return [sum(process.cpu_times()[:2]) for process in processes]


def race(rounds: int, *runners: Callable[[int], Any]) -> list[float]:
    """Each runner's median time. They take turns, so that the machine's moods touch all alike."""
    laps = [[seconds(runner, lap) for runner in runners] for lap in range(rounds)]
    return [statistics.median(times) for times in zip(*laps, strict=True)]


def as_json(rows: list[tuple[str, Instant, float]]) -> bytes:
    stamps = np.datetime_as_string(np.array([row[1] for row in rows], "M8[ms]"), "s", "UTC")
    readings = [
        {"meter": meter, "time": stamp, "value": value}
        for (meter, _, value), stamp in zip(rows, stamps.tolist(), strict=True)
    ]
    return json.dumps({"readings": readings}).encode()
