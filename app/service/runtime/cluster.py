"""Dask's executor, kept connected. Left alone, it would wait for ever for a worker."""

import asyncio
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial
from typing import Any

import structlog
from distributed import Client
from distributed.client import ClosedClientError

from app.core.errors import Unavailable

TIMEOUT_SECONDS = 15  # for a scheduler that does not answer, and for one that has no workers
URGENT_SECONDS = 60  # for a worker that has frozen
GRACE_SECONDS = 3  # how long a start or a stop of the service waits for Dask

log = structlog.get_logger()


class Cluster(Executor):
    """A thread makes the connection, so that no request waits for one."""

    def __init__(self, address: str) -> None:
        self.threads: dict[str, int] = {}  # of each worker, by its address
        self.client: Client | None = None
        self._executor: Executor | None = None
        self._failure: Exception | None = None
        self._connected, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._stay_connected, args=(address,), daemon=True)
        self._thread.start()
        self._connected.wait(GRACE_SECONDS)

    @property
    def size(self) -> int:
        return sum(self.threads.values())

    def submit(self, task: Callable, /, *arguments: Any, **keywords: Any) -> Future:
        size, executor = self.size, self._executor
        if executor:
            if not size:
                raise Unavailable("The Dask cluster has no workers. Start one, and try again.")
            with suppress(ClosedClientError):
                return executor.submit(task, *arguments, **keywords)
        raise Unavailable("The Dask scheduler cannot be reached. Try again.") from self._failure

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._stopping.set()
        self._thread.join(GRACE_SECONDS)

    def _stay_connected(self, address: str) -> None:
        """Closing a client cancels its tasks, which `outcome` reports as lost."""
        while not self._stopping.is_set():
            try:
                with Client(address, set_as_default=False, timeout=TIMEOUT_SECONDS) as client:
                    try:
                        self._poll_workers(client)
                    finally:
                        # First, or a task could arrive as it closes.
                        self._executor = self.client = None
            except Exception as error:
                self._failure = error
            self._stopping.wait(1)

    def _poll_workers(self, client: Client) -> None:
        executor, last_seen = client.get_executor(pure=False), time.monotonic()
        while not self._stopping.is_set():
            threads = client.sync(client.scheduler.ncores, callback_timeout=TIMEOUT_SECONDS)
            self.client, self._executor, self.threads = client, executor, threads
            self._connected.set()
            if threads:
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > TIMEOUT_SECONDS:
                executor.shutdown(wait=False)  # cancels the tasks that wait for a worker
                executor = client.get_executor(pure=False)
            self._stopping.wait(1)


class UrgentExecutor(Executor):
    """Runs a task in an extra thread of the least busy worker, beside that worker's training.

    Dask's priorities only order its queue, so an urgent task would still wait for a long one.
    """

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._running = cluster, Counter[str]()
        self._lock = threading.Lock()

    @property
    def size(self) -> int:
        return len(self._cluster.threads)

    def submit(self, task: Callable, /, *arguments: Any, **keywords: Any) -> Future:
        client, addresses = self._cluster.client, list(self._cluster.threads)
        if not (client and addresses):
            raise Unavailable("No Dask worker can be reached.")
        with self._lock:
            address = min(addresses, key=self._running.__getitem__)
            self._running[address] += 1
        future: Future = Future()

        def run() -> None:
            call = asyncio.to_thread, task, *arguments
            try:
                results = client.run(*call, workers=[address], callback_timeout=URGENT_SECONDS)
                settle = partial(future.set_result, results[address])
            except BaseException as error:  # a closing client cancels
                log.warning("Dask failed", worker=address, problem=repr(error))
                settle = partial(future.set_exception, Unavailable("A Dask worker failed."))
            with self._lock:
                self._running -= Counter([address])
            settle()

        threading.Thread(target=run, daemon=True).start()
        return future
