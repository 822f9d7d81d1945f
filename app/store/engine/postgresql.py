"""Connections to PostgreSQL on which neither side waits for ever for the other."""

from typing import Any

import psycopg

_OPTIONS: dict[str, Any] = {
    "autocommit": True,
    "connect_timeout": 5,
    "tcp_user_timeout": 30_000,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
}
# A replica that froze or vanished must not keep its meters locked.
_SESSION = "SET idle_in_transaction_session_timeout = '60s'; SET tcp_keepalives_idle = 30"


class _Connection(psycopg.Connection):
    """Gives up on a frozen server, which no setting does.

    Such a server runs no `statement_timeout`, and its kernel still answers TCP keepalives.
    """

    timeout: float | None = None

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or self.timeout)
        except psycopg.OperationalError:
            if self.pgconn.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:
                self.pgconn.finish()  # or its late reply would be taken for the next query's
            raise


def connect(parameters: dict[str, Any], timeout: float | None) -> psycopg.Connection:
    connection = _Connection.connect(**_OPTIONS | parameters)
    connection.timeout = timeout
    if timeout:
        connection.execute(_SESSION)
    return connection
