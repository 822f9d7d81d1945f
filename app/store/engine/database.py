"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any

import filelock
import sqlalchemy as sa
from pydantic_core import from_json
from sqlalchemy import Connection
from sqlalchemy.dialects import postgresql, sqlite

from app.core.errors import BadInput, Unavailable

__all__ = ["Connection", "Database", "upsert"]

TIMEOUT_SECONDS = 30


class Database:
    """It can be passed to a worker process, which then connects for itself.

    `timeout=False` lets PostgreSQL take as long as it needs, for migrations and backups.
    """

    def __init__(self, url: str | sa.URL, *, timeout: bool = True) -> None:
        self.url, self._timeout = _parse(url), timeout
        self.file = Path(self.url.database or "") if self.url.drivername == "sqlite" else None
        self.engine = sa.create_engine(
            self.url,
            isolation_level="AUTOCOMMIT",  # `write` begins its own transactions
            skip_autocommit_rollback=True,
            pool_size=8,
            pool_use_lifo=True,  # the connection that was last used has the pages in its cache
            max_overflow=8,
            pool_timeout=TIMEOUT_SECONDS,
            hide_parameters=True,
            json_deserializer=from_json,
        )
        sa.event.listen(self.engine, "do_connect", lambda *given: self._connect(**given[-1]))
        if self.file:
            self._thread_lock = threading.Lock()
            self._process_lock = filelock.FileLock(f"{self.file}-write", thread_local=False)

    def __str__(self) -> str:
        return str(self.file or self.url.set(drivername="postgresql", query={}))  # no password

    def __reduce__(self) -> tuple[Callable[[str], "Database"], tuple[str]]:
        return _shared, (self.url.render_as_string(hide_password=False),)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._outages(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction, which is durable once the block ends."""
        with (
            self._write_lock() if self.file else nullcontext(),
            self.read() as connection,
            _transaction(connection, "BEGIN IMMEDIATE" if self.file else "BEGIN"),
        ):
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Reads that all see one moment. Writers do not wait for them."""
        begin = "BEGIN" if self.file else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        with self.read() as connection, _transaction(connection, begin):
            yield connection

    def check(self) -> None:
        with self.read() as connection:
            connection.execute(sa.text("SELECT 1 FROM zones LIMIT 1"))

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _outages(self) -> Iterator[None]:
        driver = self.engine.dialect.loaded_dbapi
        try:
            yield
        except (sa.exc.SQLAlchemyError, driver.Error) as error:
            # PostgreSQL's InternalError: it ended the session, or has become a read-only standby.
            transient = (driver.OperationalError, driver.InternalError, sa.exc.TimeoutError)
            if isinstance(cause := getattr(error, "orig", error), transient):
                raise _unavailable() from cause
            raise

    @contextmanager
    def _write_lock(self) -> Iterator[None]:
        """SQLite's own wait is unfair, and 3.40 can race when writers also checkpoint."""
        if not self._thread_lock.acquire(timeout=TIMEOUT_SECONDS):
            raise _unavailable() from TimeoutError("Another write is taking long.")
        with ExitStack() as held:
            held.callback(self._thread_lock.release)
            try:
                held.enter_context(self._process_lock.acquire(TIMEOUT_SECONDS, 0.002))
            except OSError as error:
                raise _unavailable() from error
            yield

    def _connect(self, **parameters: Any) -> Any:
        if not self.file:
            from app.store.engine.postgresql import connect  # SQLite need not load the driver

            return connect(parameters, TIMEOUT_SECONDS if self._timeout else None)
        connection = sqlite3.connect(self.file, TIMEOUT_SECONDS, check_same_thread=False)
        for setting in _SQLITE_SETTINGS:
            connection.execute(f"PRAGMA {setting}")
        connection.create_function("lower", 1, _lower, deterministic=True)
        return connection


def upsert(connection: Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes ON CONFLICT."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)


@cache
def _shared(url: str) -> Database:
    return Database(url)


_SQLITE_SETTINGS = (
    "journal_mode=WAL",
    "synchronous=FULL",  # without it, a power cut loses the last commits
    "foreign_keys=ON",
    # Each meter in a batch changes a page, so the default would copy the log back at every commit.
    "wal_autocheckpoint=8000",
    "cache_size=-8000",
    f"journal_size_limit={2**26}",  # the log grows during a backup, and shrinks back to this
)


def _lower(text: str | None) -> str | None:
    """SQLite's own knows only ASCII."""
    return text and text.lower()


def _unavailable() -> Unavailable:
    return Unavailable("The database cannot be reached or written. Try again.")


@contextmanager
def _transaction(connection: Connection, begin: str) -> Iterator[None]:
    driver: Any = connection.connection.driver_connection
    try:
        driver.execute(begin)
        yield
        driver.execute("COMMIT")
    except BaseException:
        # Both: while a traceback holds a cursor, SQLite keeps the lock of a closed connection,
        # and shows an open one the past.
        with suppress(Exception):
            driver.rollback()
        connection.invalidate()
        raise


def _parse(text: str | sa.URL) -> sa.URL:
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unreadable")
    if "@" in (url.host or ""):  # the rest of a password, which an error would then show
        raise BadInput("In DIURNAL_DATABASE_URL, write an @ in the password as %40.")
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return url.set(drivername="sqlite", database=str(Path(url.database).expanduser().resolve()))
    raise BadInput(
        "DIURNAL_DATABASE_URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE."
    )
