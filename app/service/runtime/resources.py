"""What a running service holds."""

from dataclasses import dataclass, field

from app.core.time import Instant
from app.service.runtime.workers import Workers
from app.settings import Settings
from app.store.engine.database import Database
from app.store.engine.migrate import migrate

# Requests come first, and then alerts. Neither may starve the rest.
DETECTION_NICENESS, TRAINING_NICENESS = 2, 8


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    database: Database
    trainers: Workers  # training, backtests, studies and the hourly round
    detectors: Workers  # the live round, which must never queue behind those
    remote_detectors: Workers | None  # on Dask. What fails there is done by `detectors`
    # By zone, since when the live round has been waiting for a neighbour's reading.
    waiting_since: dict[str, Instant] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Settings) -> "Runtime":
        cluster = remote_detectors = None
        if settings.dask_address:
            from app.service.runtime.cluster import Cluster, UrgentExecutor  # they need the extra

            cluster = Cluster(settings.dask_address)
            remote_detectors = Workers(1, DETECTION_NICENESS, UrgentExecutor(cluster))
        trainers = Workers(settings.training_processes, TRAINING_NICENESS, cluster)
        detectors = Workers(settings.detection_processes, DETECTION_NICENESS)
        return cls(settings, database_of(settings), trainers, detectors, remote_detectors)

    def stop_workers(self) -> None:
        for workers in filter(None, (self.trainers, self.detectors, self.remote_detectors)):
            workers.close()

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
