"""A Dask scheduler and its workers, each a process of the test's own."""

import subprocess
import sys
from contextlib import contextmanager

from distributed import Client

from tests.support import eventually, free_port

ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Dask:
    def __init__(self, folder):
        self.folder, self.port, self.processes = folder, free_port(), []
        self.address = f"tcp://127.0.0.1:{self.port}"

    def start(self, workers):
        """Returns the worker processes by their address."""
        self._run("scheduler", "--port", str(self.port))
        started = [
            self._run("worker", self.address, "--no-nanny", "--nthreads", "1", "--name", f"w{n}")
            for n in range(workers)
        ]
        with self.client() as client:
            eventually(lambda: len(client.nthreads()) == workers)
            known = client.scheduler_info(n_workers=workers)["workers"]
        return {address: started[int(known[address]["name"][1:])] for address in known}

    def client(self):
        return Client(self.address, set_as_default=False, timeout=90)

    def kill(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def _run(self, *arguments):
        with (self.folder / "dask.log").open("ab") as log:
            line = [sys.executable, "-m", "dask", *arguments, *ON_LOOPBACK]
            self.processes.append(subprocess.Popen(line, stderr=log, cwd=self.folder))
        return self.processes[-1]


@contextmanager
def own_dask(folder):
    cluster = Dask(folder)
    try:
        yield cluster
    finally:
        cluster.kill()
