"""A Dask cluster as an executor that, like a process pool, breaks when it has lost its workers."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from distributed import Client, KilledWorker
from distributed import Future as Remote

from app.core.errors import Unavailable

TIMEOUT_SECONDS = 15  # for a scheduler that does not answer, and for one that has no workers
LOST = "The Dask scheduler cannot be reached. Try again."


class Cluster(Executor):
    """Only its own thread talks to Dask, so no caller waits for a connection."""

    def __init__(self, address: str) -> None:
        self.size = 1
        self._waiting: set[Future] = set()
        self._errands: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._broken = False
        self._guard = threading.Lock()
        threading.Thread(target=self._attend, args=(address,), daemon=True).start()

    def submit(self, task: Callable, /, *arguments: Any, **keywords: Any) -> Future:
        future: Future = Future()
        future.set_running_or_notify_cancel()
        with self._guard:
            if self._broken:
                raise BrokenExecutor
            self._waiting.add(future)
        self._errands.put(partial(self._send, future, task, *arguments, **keywords))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._break("The service is stopping. Try again.")

    def _attend(self, address: str) -> None:
        try:
            with Client(address, set_as_default=False, timeout=TIMEOUT_SECONDS) as client:
                try:
                    self._serve(client)
                finally:
                    self._break(LOST)  # first, since closing may wait
        except Exception as error:
            self._break(LOST, error)

    def _serve(self, client: Client) -> None:
        self._client = client
        asked, staffed = 0.0, time.monotonic()
        while not self._broken:
            if time.monotonic() - asked > 1:
                threads = client.sync(client.scheduler.ncores, callback_timeout=TIMEOUT_SECONDS)
                asked, self.size = time.monotonic(), max(1, sum(threads.values()))
                if threads or not self._waiting:
                    staffed = asked
                elif asked - staffed > TIMEOUT_SECONDS:
                    self._break("The Dask cluster has no workers. Start one, and try again.")
            with suppress(Empty):
                self._errands.get(timeout=1)()

    def _send(self, future: Future, task: Callable, *arguments: Any, **keywords: Any) -> None:
        remote = self._client.submit(task, *arguments, pure=False, **keywords)
        # Not in Dask's thread: the future's callbacks write to the database.
        remote.add_done_callback(lambda _: self._errands.put(partial(self._settle, future, remote)))

    def _settle(self, future: Future, remote: Remote) -> None:
        error = Unavailable(LOST) if remote.cancelled() else remote.exception(TIMEOUT_SECONDS)
        result = None if error else remote.result(TIMEOUT_SECONDS)
        remote.release()  # or Dask would run the task again when the worker that ran it dies
        with self._guard:
            if self._broken:
                return
            self._waiting.remove(future)
        if error:
            future.set_exception(BrokenExecutor() if isinstance(error, KilledWorker) else error)
        else:
            future.set_result(result)

    def _break(self, problem: str, cause: Exception | None = None) -> None:
        with self._guard:
            self._broken, waiting, self._waiting = True, self._waiting, set()
        for future in waiting:
            error = Unavailable(problem)
            error.__cause__ = cause
            future.set_exception(error)
