"""A round: one task for each zone that is due, shared among workers in batches.

A zone is in one batch, and stays due until a worker has stored its result.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import structlog

from app.core.errors import Unavailable
from app.service.runtime import metrics
from app.service.runtime.workers import Workers, attempt_each, outcome

BATCH = 25  # zones for one call of a worker, which share their queries

Task = Callable[[], int]  # it runs in a worker, and counts the zones for which it failed

log = structlog.get_logger()


@dataclass(frozen=True)
class Round:
    """`remote` does the work until a batch fails there, and `local` does the rest."""

    job: str
    leading: Callable[[], bool]
    local: Workers
    remote: Workers | None = None

    def run(self, find_due: Callable[[], list[str]], task_for: Callable[[list[str]], Task]) -> None:
        try:
            self._in_batches(find_due(), task_for, BATCH)
        except Unavailable:  # the rest go alone, in case one zone is what kills the workers
            self._in_batches(find_due(), task_for, 1)

    def _in_batches(
        self, names: list[str], task_for: Callable[[list[str]], Task], size: int
    ) -> None:
        tasks = [task_for(names[first : first + size]) for first in range(0, len(names), size)]
        for failures in self._results(tasks):
            metrics.JOB_FAILURES.labels(self.job).inc(failures)

    def _results(self, tasks: Sequence[Task]) -> Iterator[int]:
        """An error of the local workers is raised once all other tasks are done."""
        left, usable = dict.fromkeys(tasks), True
        if self.remote:
            for task, future in self.remote.run_each(t for t in tasks if usable and self.leading()):
                if future.cancelled() or future.exception():
                    usable = False
                else:
                    del left[task]
                    yield future.result()
        failed = []
        for _, future in self.local.run_each(task for task in left if self.leading()):
            if future.cancelled() or future.exception():
                failed.append(future)
            else:
                yield future.result()
        if failed:
            outcome(failed[0])


def attempt_together(
    task: Callable[[Sequence[str]], None], names: Sequence[str], failure: str
) -> list[str]:
    """As `attempt_each`, for a task that takes many. Only if it fails is each tried alone."""
    try:
        task(names)
    except Unavailable:
        raise
    except Exception as error:
        log.warning("a batch failed", problem=repr(error))
        return attempt_each(lambda name: task([name]), names, failure)
    return []
