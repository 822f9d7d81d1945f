"""Connections to PostgreSQL on which neither side waits for ever for the other."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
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
    """A frozen server's kernel still answers, so only a clock on this side can tell."""

    timeout: float | None = None

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        with _hanging_up(self):
            return super().wait(gen, interval, timeout or self.timeout)


class _AsyncConnection(psycopg.AsyncConnection):
    timeout: float | None = None

    async def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        with _hanging_up(self):
            return await super().wait(gen, interval, timeout or self.timeout)


@contextmanager
def _hanging_up(connection: psycopg.BaseConnection) -> Iterator[None]:
    try:
        yield
    except psycopg.OperationalError:
        if connection.pgconn.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:
            connection.pgconn.finish()  # the reply that it awaits would be taken for the next one's
        raise


def connect(parameters: dict[str, Any], timeout: float | None) -> psycopg.Connection:
    connection = _Connection.connect(**_OPTIONS | parameters)
    connection.timeout = timeout
    if timeout:
        connection.execute(_SESSION)
    return connection


class Hotline:
    """One connection for the event loop's own queries. It is opened when first needed."""

    def __init__(self, timeout: float, **parameters: Any) -> None:
        self._timeout, self._parameters = timeout, _OPTIONS | parameters
        self._cursor: Any = None  # kept, since a new one learns its query and types anew
        self._opening: asyncio.Task | None = None
        self._turn = asyncio.Lock()

    async def row(self, query: str, values: Sequence[str]) -> Any:
        if not self._cursor or self._cursor.connection.closed:
            if not self._opening or self._opening.done():  # those who wait share one attempt
                self._opening = asyncio.create_task(self._open())
            await asyncio.shield(self._opening)
        async with self._turn:
            await self._cursor.execute(query, values, prepare=True)
            return await self._cursor.fetchone()

    def close(self) -> None:
        if self._cursor:
            self._cursor.connection.pgconn.finish()

    async def _open(self) -> None:
        connection = await _AsyncConnection.connect(**self._parameters)
        connection.timeout = self._timeout
        self._cursor = psycopg.AsyncRawCursor(connection)
