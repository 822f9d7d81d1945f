"""What a running service holds."""

from dataclasses import dataclass, field

from app.core.time import Instant
from app.service.runtime.workers import Workers
from app.settings import Settings
from app.store.engine.database import Database
from app.store.engine.migrate import migrate


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    database: Database
    trainers: Workers  # training, backtests and studies
    detectors: Workers  # the live round, which must never queue behind those
    # By zone, since when the live round has been waiting for a neighbour's reading.
    waiting_since: dict[str, Instant] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Settings) -> "Runtime":
        trainers = Workers(settings.training_processes, settings.dask_address)
        return cls(settings, database_of(settings), trainers, Workers(1))

    def stop_workers(self) -> None:
        self.trainers.close()
        self.detectors.close()

    def close(self) -> None:
        self.stop_workers()
        self.database.close()


def database_of(settings: Settings) -> Database:
    """The database as it is: neither created nor upgraded."""
    return Database(settings.database_url.get_secret_value())


def open_database(settings: Settings) -> Database:
    """The database, created or upgraded as needed."""
    database = database_of(settings)
    migrate(database)
    return database
