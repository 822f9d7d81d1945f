"""Watching and ending the processes that a test started."""

import json
from contextlib import contextmanager, suppress

import psutil

from tests.support import eventually


def family(process):
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]


def workers(process):
    """Those that it spawned, without multiprocessing's own bookkeeper."""
    return [child for child in family(process)[1:] if "--multiprocessing-fork" in child.cmdline()]


def signal_all(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def await_end(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(lambda: all(map(ended, processes)))


def events(log, event=None):
    lines = [line for line in log.read_text().split("\n")[:-1] if line.startswith("{")]
    return [found for found in map(json.loads, lines) if event in (None, found["event"])]


@contextmanager
def trainings_held(database):
    """No training can finish meanwhile, as it cannot store its model."""
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE zones SET revision = revision")
        yield
