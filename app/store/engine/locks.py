"""Locks between processes. The system releases each of them when its holder dies."""

import threading
from contextlib import suppress

import filelock
import sqlalchemy as sa
import structlog

from app.store.engine.database import Connection, Database

_SET_UP, _LEADER = 0x646975_01, 0x646975_02  # PostgreSQL names advisory locks by number
# PostgreSQL takes the lead from a process that has not asked for this long: it froze or vanished.
LEASE_SECONDS = 30

log = structlog.get_logger()


def one_at_a_time(connection: Connection) -> None:
    """Keep other such transactions waiting until this one ends. On SQLite all writers do."""
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_SET_UP)))


class Leadership:
    """Held by at most one of the processes that share a database."""

    def __init__(self, database: Database) -> None:
        self._engine = database.engine
        self._file = database.file and filelock.FileLock(
            f"{database.file}-leader", thread_local=False
        )
        self._session: Connection | None = None
        self._held = False
        self._lock = threading.RLock()

    def held(self) -> bool:
        """Take the lead if it is free, and say whether this process has it."""
        with self._lock:
            try:
                held = self._hold_file(self._file) if self._file else self._hold_session()
            except (OSError, sa.exc.SQLAlchemyError):
                self.release()
                return False
            if held and not self._held:
                log.info("leading")
            self._held = held
            return held

    def release(self) -> None:
        with self._lock:
            self._held = False
            if self._file:
                self._file.release(force=True)
            if self._session:
                with suppress(sa.exc.SQLAlchemyError):
                    self._session.invalidate()
                self._session = None

    @staticmethod
    def _hold_file(lock: filelock.BaseFileLock) -> bool:
        return lock.is_locked or bool(lock.acquire(blocking=False))

    def _hold_session(self) -> bool:
        if not self._session:
            self._session = self._engine.connect()
            self._session.exec_driver_sql(f"SET idle_session_timeout = '{LEASE_SECONDS}s'")
        return bool(self._session.scalar(sa.select(sa.func.pg_try_advisory_lock(_LEADER))))
