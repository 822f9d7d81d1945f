"""Connections and transactions, alike on SQLite and PostgreSQL."""

import re
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any

import filelock
import sqlalchemy as sa
from sqlalchemy import Connection, Row
from sqlalchemy.dialects import postgresql, sqlite

from app.core.errors import BadInput, Unavailable

__all__ = ["Connection", "Database", "Row", "upsert"]

TIMEOUT_SECONDS = 30


class Database:
    """It can be passed to a worker process, which then connects for itself.

    `patient` lets PostgreSQL take as long as it needs, for migrations and backups.
    """

    def __init__(self, url: str | sa.URL, *, patient: bool = False) -> None:
        self.url, self._patient = _parse(url), patient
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
        )
        sa.event.listen(self.engine, "do_connect", lambda *given: self._connect(**given[-1]))
        self._hotline: Any = None  # a connection outside the pool, where it could have to queue
        if self.file:
            self._thread_turn = threading.Lock()
            self._process_turn = filelock.FileLock(f"{self.file}-write", thread_local=False)

    def __str__(self) -> str:
        return str(self.file or self.url.set(drivername="postgresql", query={}))  # no password

    def __reduce__(self) -> tuple[Callable[[str], "Database"], tuple[str]]:
        return _shared, (self.url.render_as_string(hide_password=False),)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._outages(), self.engine.connect() as connection:
            yield connection

    async def glance(self, query: str, *values: str) -> Sequence[Any]:
        """The one row of a query so quick that a thread would cost more. It names $1, then $2."""
        with self._outages():
            self._hotline = self._hotline or self._connect_hotline()
            if self.file:  # its readers never wait
                return self._hotline.execute(re.sub(r"\$\d", "?", query), values).fetchall()[0]
            return await self._hotline.row(query, values)

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction, which is durable once the block ends."""
        with (
            self._turn() if self.file else nullcontext(),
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
        if self._hotline:
            self._hotline.close()
            self._hotline = None

    @contextmanager
    def _outages(self) -> Iterator[None]:
        driver = self.engine.dialect.loaded_dbapi
        try:
            yield
        except (sa.exc.SQLAlchemyError, driver.Error) as error:
            # PostgreSQL's InternalError: it ended the session, or has become a read-only standby.
            passing = (driver.OperationalError, driver.InternalError, sa.exc.TimeoutError)
            if isinstance(cause := getattr(error, "orig", error), passing):
                raise _unavailable() from cause
            raise

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """SQLite's own wait is unfair, and 3.40 can race when writers also checkpoint."""
        if not self._thread_turn.acquire(timeout=TIMEOUT_SECONDS):
            raise _unavailable() from TimeoutError("Another write is taking long.")
        with ExitStack() as held:
            held.callback(self._thread_turn.release)
            try:
                held.enter_context(self._process_turn.acquire(TIMEOUT_SECONDS, 0.002))
            except OSError as error:
                raise _unavailable() from error
            yield

    def _connect(self, **parameters: Any) -> Any:
        if not self.file:
            from app.store.engine.postgresql import connect  # SQLite need not load the driver

            return connect(parameters, None if self._patient else TIMEOUT_SECONDS)
        connection = sqlite3.connect(self.file, TIMEOUT_SECONDS, check_same_thread=False)
        for setting in _SQLITE_SETTINGS:
            connection.execute(f"PRAGMA {setting}")
        return connection

    def _connect_hotline(self) -> Any:
        if self.file:
            return self._connect()
        from app.store.engine.postgresql import Hotline

        return Hotline(TIMEOUT_SECONDS, **self.engine.dialect.create_connect_args(self.url)[1])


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
