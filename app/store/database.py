"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any

import filelock
import sqlalchemy as sa
from sqlalchemy import Connection, Row
from sqlalchemy.dialects import postgresql, sqlite

from app.errors import BadInput, Unavailable

__all__ = ["Connection", "Database", "Row", "upsert"]

PATIENCE_SECONDS = 30


class Database:
    """It can be passed to a worker process, which then connects for itself."""

    def __init__(self, url: str) -> None:
        self.url = _parse(url)
        self.file = Path(self.url.database or "") if self.url.drivername == "sqlite" else None
        self.engine = sa.create_engine(
            self.url,
            isolation_level="AUTOCOMMIT",  # `write` begins its own transactions
            skip_autocommit_rollback=True,
            pool_size=8,
            max_overflow=8,
            pool_timeout=PATIENCE_SECONDS,
            hide_parameters=True,
            connect_args={"timeout": PATIENCE_SECONDS} if self.file else _POSTGRES_TIMEOUTS,
        )
        if self.file:
            sa.event.listen(self.engine, "connect", _prepare_sqlite)
            self._thread_turn = threading.Lock()
            self._process_turn = filelock.FileLock(f"{self.file}-write", thread_local=False)

    def __str__(self) -> str:
        return str(self.file or self.url.set(query={}))  # a URL hides its password

    def __reduce__(self) -> tuple[Callable[[str], "Database"], tuple[str]]:
        return _shared, (self.url.render_as_string(hide_password=False),)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        driver = self.engine.dialect.loaded_dbapi
        try:
            with self.engine.connect() as connection:
                yield connection
        except (sa.exc.OperationalError, sa.exc.TimeoutError, driver.OperationalError) as error:
            raise Unavailable("The database cannot be reached or written. Try again.") from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction, which is durable once the block ends."""
        with self._turn() if self.file else nullcontext(), self.read() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.file else "BEGIN")
            try:
                yield connection
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                connection.invalidate()  # closing rolls back, whatever state it was left in
                raise

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """SQLite's own wait is unfair, and 3.40 can race when writers also checkpoint."""
        with self._thread_turn:
            try:
                self._process_turn.acquire(timeout=PATIENCE_SECONDS, poll_interval=0.002)
            except OSError as error:
                raise Unavailable("The database cannot be written now. Try again.") from error
            try:
                yield
            finally:
                self._process_turn.release()

    def check(self) -> None:
        with self.read() as connection:
            connection.execute(sa.text("SELECT 1 FROM zones LIMIT 1"))

    def close(self) -> None:
        self.engine.dispose()


def upsert(connection: Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes ON CONFLICT."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)


_shared = cache(Database)

# A server that vanishes must become an error, not a request that hangs.
_POSTGRES_TIMEOUTS: dict[str, Any] = {
    "connect_timeout": 5,
    "tcp_user_timeout": PATIENCE_SECONDS * 1000,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
}


def _parse(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unreadable")
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return url.set(drivername="sqlite", database=str(Path(url.database).resolve()))
    raise BadInput(
        "DIURNAL_DATABASE_URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE."
    )


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # Without FULL, a power cut loses the last commits.
    for setting in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {setting}")
