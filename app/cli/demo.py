import os
import secrets
import socket
import threading
from tempfile import TemporaryDirectory

import typer

from app.cli.serve import SERVER, Port, exit_cleanly_on_sigterm
from app.errors import BadInput


def demo(port: Port = 8000) -> None:
    """Run the service on a simulated town, in a database that is thrown away afterwards."""
    import logging

    import uvicorn

    from app import logs
    from app.service import town
    from app.service.runtime import open_database
    from app.settings import Settings

    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise BadInput(f"Port {port} is not free. Choose another with --port.") from error
    exit_cleanly_on_sigterm()
    with listener, TemporaryDirectory(prefix="diurnal-demo-") as folder:
        key, url, stop = (
            f"demo_{secrets.token_hex(12)}",
            f"http://127.0.0.1:{port}",
            threading.Event(),
        )
        # None of a real installation's settings may reach the demo.
        for name in [name for name in os.environ if name.upper().startswith("DIURNAL_")]:
            del os.environ[name]
        os.environ.update(DIURNAL_DATABASE_URL=f"sqlite:///{folder}/demo.db", DIURNAL_ADMIN_KEY=key)
        logs.configure(logging.WARNING)

        typer.echo("Simulating a town's readings, and training its zones...")
        database = open_database(Settings())
        sender = threading.Thread(
            target=town.keep_sending, args=(database, town.found(database), stop)
        )
        zone = next(iter(town.MEAN_FLOWS))
        typer.echo(
            "\nAll of this data is simulated. Ctrl-C ends the demo and deletes it.\n\n"
            f"Dashboard: {url}/#key={key}\n"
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
