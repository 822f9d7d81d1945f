import os
import secrets
import socket
import threading
from tempfile import TemporaryDirectory

import typer

from app.cli.serve import SERVER, Port, check_free, exit_cleanly_on_sigterm


def demo(port: Port = 8000) -> None:
    """Run the service on a simulated town, in a database that is thrown away afterwards."""
    import logging

    import uvicorn

    from app import logs
    from app.service import demo
    from app.service.runtime.resources import open_database
    from app.settings import Settings

    check_free("127.0.0.1", port)
    # Listening from now on, so that the link works as soon as it is printed.
    listener = socket.create_server(("127.0.0.1", port))
    exit_cleanly_on_sigterm()
    with listener, TemporaryDirectory(prefix="diurnal-demo-") as folder:
        key, url = f"demo_{secrets.token_hex(12)}", f"http://127.0.0.1:{port}"
        # None of a real installation's settings may reach the demo.
        for name in [name for name in os.environ if name.upper().startswith("DIURNAL_")]:
            del os.environ[name]
        os.environ.update(DIURNAL_DATABASE_URL=f"sqlite:///{folder}/demo.db", DIURNAL_ADMIN_KEY=key)
        logs.configure(logging.WARNING)

        typer.echo("Simulating a town's readings, and training its zones...")
        database = open_database(Settings())
        founded, stop = demo.found(database), threading.Event()
        sender = threading.Thread(target=demo.keep_sending, args=(database, founded, stop))
        zone = next(iter(demo.MEAN_FLOWS))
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
