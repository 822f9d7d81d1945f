"""Connections to PostgreSQL on which neither side waits for ever for the other."""

from typing import Any

import psycopg

_NETWORK: dict[str, Any] = {
    "connect_timeout": 5,
    "tcp_user_timeout": 30_000,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
}
# A replica that froze or vanished must not keep its meters locked.
_SESSION = "SET idle_in_transaction_session_timeout = '60s'; SET tcp_keepalives_idle = 30"


class _Connection(psycopg.Connection):
    """A frozen server's kernel still answers, so only a clock on this side can tell."""

    patience: float | None = None

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or self.patience)
        except psycopg.OperationalError:
            if self.pgconn.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:
                self.close()  # the reply that it still awaits would be taken for the next one's
            raise


def connect(parameters: dict[str, Any], patience: float | None) -> psycopg.Connection:
    connection = _Connection.connect(autocommit=True, **_NETWORK | parameters)
    connection.patience = patience
    if patience:
        connection.execute(_SESSION)
    return connection
