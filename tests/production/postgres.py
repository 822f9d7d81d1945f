"""A PostgreSQL server of the test's own, to stop, freeze and kill."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.production.processes import await_end, family, signal_all
from tests.support import eventually, free_port


def binaries():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = shutil.which("initdb") or (debian and debian[-1])
    return initdb and Path(initdb).resolve().parent


class Postgres:
    def __init__(self, folder, login=None):
        self.port, self.data = free_port(), folder / "data"
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        # It refuses to run as root.
        self._as_owner = {"cwd": folder, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:
            self._as_owner["user"] = "nobody"
            shutil.chown(folder, "nobody")
        options = ("-U", "postgres", "-A", "trust")
        if login:
            (folder / "password").write_text(login[1])
            options = ("-U", login[0], "-A", "scram-sha-256", "--pwfile", folder / "password")
        initdb = [binaries() / "initdb", "-D", self.data, "-E", "UTF8", "--no-sync", *options]
        subprocess.run(initdb, check=True, **self._as_owner)

    def start(self):
        line = [binaries() / "postgres", "-D", self.data, "-p", str(self.port), "-k", ""]
        line += ["-h", "127.0.0.1", "--recovery-init-sync-method=syncfs"]
        self.process = subprocess.Popen(line, stderr=subprocess.DEVNULL, **self._as_owner)
        ready = [binaries() / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        eventually(lambda: subprocess.run(ready).returncode == 0)

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        self.process.wait(60)

    def kill(self):
        with self.frozen() as processes:
            signal_all(processes, signal.SIGKILL)
        self.process.wait()
        await_end(processes)

    @contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)  # first, so that it starts no more
        signal_all(processes := family(self.process), signal.SIGSTOP)
        try:
            yield processes
        finally:
            signal_all(processes, signal.SIGCONT)


@contextmanager
def own_postgres(login=None, inside=None):
    with TemporaryDirectory(dir=inside) as folder:
        server = Postgres(Path(folder), login)
        server.start()
        try:
            yield server
        finally:
            server.stop(signal.SIGQUIT)
