import os
import signal
import sys
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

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
    from app.service import keys
    from app.service.runtime import open_database
    from app.settings import Settings

    settings = Settings()
    database = open_database(settings)
    typer.echo(f"Database: {database}")
    if not settings.admin_key and (key := keys.create_first(database)):
        typer.echo(f"Admin key, shown only this once: {key}")
    database.close()
    typer.echo(f"Dashboard: http://{host}:{port}/   API: http://{host}:{port}/docs")

    logs.configure()
    exit_cleanly_on_sigterm()
    with TemporaryDirectory(prefix="diurnal-metrics-") as counts:
        if workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = counts
        uvicorn.run(
            "app.main:served", factory=True, host=host, port=port, workers=workers, **SERVER
        )


def exit_cleanly_on_sigterm() -> None:
    """Once uvicorn has stopped, it raises the signal again."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
