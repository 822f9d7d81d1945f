import errno
import multiprocessing
import os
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
    check_free(host, port)
    database = open_database(settings)
    typer.echo(f"Database: {database}")
    if not settings.admin_key and (key := keys.create_first(database)):
        typer.echo(f"Admin key, shown only this once: {key}")
    database.close()
    url = f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{port}"
    typer.echo(f"Dashboard: {url}/   API: {url}/docs")

    logs.configure()
    exit_cleanly_on_sigterm()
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


def application() -> Any:
    """What each process serves. Uvicorn's own would outlive a killed parent, and keep its port."""
    from uvicorn.importer import import_from_string

    def stop_with(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=stop_with, args=(parent,), daemon=True).start()
    return import_from_string("app.main:served")()


def check_free(host: str, port: int) -> None:
    """Uvicorn would find out last, after the only showing of the first key."""
    try:
        socket.create_server((host, port)).close()
    except OSError as error:  # uvicorn reports the other causes, and also knows IPv6
        if error.errno == errno.EADDRINUSE:
            raise BadInput(
                f"Port {port} is in use. Stop what runs there, or choose another with --port."
            ) from error


def exit_cleanly_on_sigterm() -> None:
    """Once uvicorn has stopped, it raises the signal again."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
