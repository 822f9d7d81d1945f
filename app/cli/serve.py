"""Running the service, on its own database or on a simulated one."""

import errno
import logging
import multiprocessing
import os
import secrets
import signal
import socket
import sys
import threading
from contextlib import ExitStack
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from app.core.errors import BadInput

Host = Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")]
Port = Annotated[int, typer.Option(min=1, max=65535)]

SERVER: dict[str, Any] = {
    "http": "h11",  # httptools loses the body of a POST that carries Java's `Upgrade: h2c`
    "ws": "none",
    "log_config": None,
    "access_log": False,
    "timeout_graceful_shutdown": 20,
    "timeout_keep_alive": 75,  # longer than a proxy's or a gateway's, so that they close first
}


def serve(
    host: Host = "127.0.0.1", port: Port = 8000, workers: Annotated[int, typer.Option(min=1)] = 1
) -> None:
    """Run the service. Its settings are DIURNAL_* environment variables."""
    import uvicorn

    from app import logs
    from app.service.catalog import keys
    from app.service.runtime.resources import open_database
    from app.settings import Settings

    settings = Settings()
    if settings.dask_address and not find_spec("distributed"):
        raise BadInput(
            "DIURNAL_DASK_ADDRESS needs the 'cluster' extra. In Diurnal's folder, run "
            "`uv sync --extra cluster` or `pip install '.[cluster]'`."
        )
    _check_free(host, port)
    database = open_database(settings)
    typer.echo(f"Database: {database}")
    if not settings.admin_key and (key := keys.create_first(database)):
        typer.echo(f"Admin key, shown only this once: {key}")
    database.close()
    url = f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{port}"
    typer.echo(f"Dashboard: {url}/   API: {url}/docs")

    logs.configure()
    _exit_cleanly_on_sigterm()
    with ExitStack() as stack:
        if workers > 1:
            # The workers map their counts from files, and would die of a full disk.
            memory = "/dev/shm" if sys.platform == "linux" else None
            counts = TemporaryDirectory(prefix="diurnal-metrics-", dir=memory)
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(counts)
        uvicorn.run(
            f"{__name__}:application",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            timeout_worker_healthcheck=20,  # by default, one that is merely busy is killed
            **SERVER,
        )


def demo(port: Port = 8000) -> None:
    """Run the service on a simulated town, in a database that is thrown away afterwards."""
    import uvicorn

    from app import logs
    from app.service import demo
    from app.service.runtime.resources import open_database
    from app.settings import Settings

    _check_free("127.0.0.1", port)
    # Listening from now on, so that the link works as soon as it is printed.
    listener = socket.create_server(("127.0.0.1", port))
    _exit_cleanly_on_sigterm()
    with listener, TemporaryDirectory(prefix="diurnal-demo-") as folder:
        key, url = f"demo_{secrets.token_hex(12)}", f"http://127.0.0.1:{port}"
        # None of a real installation's settings may reach the demo.
        for name in [name for name in os.environ if name.upper().startswith("DIURNAL_")]:
            del os.environ[name]
        os.environ.update(DIURNAL_DATABASE_URL=f"sqlite:///{folder}/demo.db", DIURNAL_ADMIN_KEY=key)
        logs.configure(logging.WARNING)

        typer.echo("Simulating a town's readings, and training its zones...")
        database = open_database(Settings())
        created, stop = demo.create(database), threading.Event()
        sender = threading.Thread(target=demo.keep_sending, args=(database, created, stop))
        zone = next(iter(demo.MEAN_FLOWS))
        typer.echo(
            "\nAll of this data is simulated. Ctrl-C ends the demo and deletes it.\n\n"
            f"Dashboard: {url}/#key={key}\n"
            f"Leakage:   {url}/#key={key}&page=leakage\n"
            f"API:       {url}/docs\n\n"
            f'curl -H "Authorization: Bearer {key}" {url}/v1/zones/{zone}/forecast\n'
        )
        sender.start()
        try:
            server = uvicorn.Server(
                uvicorn.Config("app.main:served", factory=True, log_level="warning", **SERVER)
            )
            server.run([listener])
        finally:
            stop.set()
            sender.join()
            database.close()


def application() -> Any:
    """What each process serves. Uvicorn's own would outlive a killed parent, and keep its port."""
    from uvicorn.importer import import_from_string

    def stop_with(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=stop_with, args=(parent,), daemon=True).start()
    return import_from_string("app.main:served")()


def _check_free(host: str, port: int) -> None:
    """Uvicorn would find out last, after the only showing of the first key."""
    try:
        socket.create_server((host, port)).close()
    except OSError as error:  # uvicorn reports the other causes, and also knows IPv6
        if error.errno == errno.EADDRINUSE:
            raise BadInput(
                f"Port {port} is in use. Stop what runs there, or choose another with --port."
            ) from error


def _exit_cleanly_on_sigterm() -> None:
    """Once uvicorn has stopped, it raises the signal again."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
