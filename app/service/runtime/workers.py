"""The one seam between the service and whatever runs its heavy work: processes, or Dask."""

import asyncio
import logging
import multiprocessing
import os
import signal
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

import structlog
from threadpoolctl import threadpool_limits

from app import logs
from app.core.errors import NotFound, TooMany, Unavailable

T = TypeVar("T")

log = structlog.get_logger()


class Workers:
    """Processes start on first use, and again after one is lost. `remote` takes their place."""

    def __init__(self, processes: int, niceness: int, remote: Executor | None = None) -> None:
        self._processes, self._niceness = processes, niceness
        self._executor = remote
        self._lock = threading.RLock()
        self._under_way: defaultdict[str, set[Future]] = defaultdict(set)
        # A worker exits when this pipe closes, as it does even if the service is killed.
        self._worker_end, self._service_end = multiprocessing.Pipe(duplex=False)

    @property
    def size(self) -> int:
        """How many tasks can run at once."""
        return max(1, getattr(self._executor, "size", self._processes))

    @property
    def closed(self) -> bool:
        return self._service_end.closed

    def submit(self, task: Callable[..., T], *arguments: Any) -> Future[T]:
        with self._lock:
            if self.closed:
                raise Unavailable("The service is stopping. Try again.")
            try:
                if self._executor:
                    with suppress(BrokenExecutor):
                        return self._executor.submit(_on_one_core, self._niceness, task, *arguments)
                self._executor = self._start()
                return self._executor.submit(_on_one_core, self._niceness, task, *arguments)
            except (OSError, BrokenExecutor) as error:
                raise Unavailable("No worker process can be started. Try again.") from error

    def submit_within(
        self, most: int, what: str, task: Callable[..., T], *arguments: Any
    ) -> Future[T]:
        """Refuse a task if `most` like it are under way: they would hold up all others."""
        with self._lock:
            under_way = self._under_way[what]
            if len(under_way) >= most:
                raise TooMany(f"{most:,} {what} are under way. Try again soon.")
            under_way.add(future := self.submit(task, *arguments))
        future.add_done_callback(under_way.discard)
        return future

    def run_each(
        self, tasks: Iterable[Callable[[], T]]
    ) -> Iterator[tuple[Callable[[], T], Future[T]]]:
        """Yield each task as it ends. None is queued, so other callers' tasks get their turn."""
        running: dict[Future[T], Callable[[], T]] = {}
        for task in tasks:
            running[self._submit_or_fail(task)] = task
            if len(running) >= self.size:
                for future in futures.wait(running, return_when=futures.FIRST_COMPLETED).done:
                    yield running.pop(future), future
        for future in futures.as_completed(running):
            yield running[future], future

    def close(self) -> None:
        """Abandon what is running: a task writes all of its result or none."""
        with self._lock:
            self._service_end.close()
        if self._executor:
            self._executor.shutdown(cancel_futures=True)

    def _submit_or_fail(self, task: Callable[[], T]) -> Future[T]:
        try:
            return self.submit(task)
        except Unavailable as error:
            failed: Future[T] = Future()
            failed.set_exception(error)
            return failed

    def _start(self) -> Executor:
        context, level = multiprocessing.get_context("spawn"), logging.root.level
        return ProcessPoolExecutor(self._processes, context, _initialize, (self._worker_end, level))


def outcome(future: Future[T]) -> T:
    """Wait for a task. The loss of its worker is something to try again."""
    try:
        return future.result()
    except Exception as error:
        killed = type(error).__name__ == "KilledWorker"  # by name, since Dask is optional
        if killed or isinstance(error, BrokenExecutor | CancelledError):
            raise Unavailable("The worker process was lost. Try again.") from error
        raise


async def awaited(future: Future[T]) -> T:
    """As `outcome`, without holding a thread meanwhile."""
    await asyncio.gather(asyncio.wrap_future(future), return_exceptions=True)
    return outcome(future)


def attempt_each(
    task: Callable[[str], None], names: Iterable[str], failure: str, subject: str = "zone"
) -> list[str]:
    """Log and return the names for which it failed: one's fault must not hold up the others.

    One that has been deleted meanwhile is no failure. An outage of the database ends the batch.
    """
    failed = []
    for name in names:
        try:
            task(name)
        except NotFound:
            pass
        except Unavailable:
            raise
        except Exception:
            log.exception(failure, **{subject: name})
            failed.append(name)
    return failed


def _on_one_core(niceness: int, task: Callable[..., T], *arguments: Any) -> T:
    _limit_cpu(niceness)
    return task(*arguments)


@cache
def _limit_cpu(niceness: int) -> None:
    """Once the first task's libraries have loaded."""
    # Threads slow matrices this small, and would make results differ between machines.
    threadpool_limits(1)
    if hasattr(os, "nice"):
        os.nice(niceness)


def _initialize(pipe: Connection, log_level: int) -> None:
    def end_with_service() -> None:
        wait([pipe])
        os._exit(0)

    threading.Thread(target=end_with_service, daemon=True).start()
    logs.configure(log_level)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the service to handle
