"""The progress and results of backtests and studies."""

from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from app import clock
from app.core.time import Instant
from app.store.engine.database import Connection
from app.store.records import first_of
from app.store.tables import jobs


class Job(NamedTuple):
    id: str
    state: Literal["running", "done", "failed"]
    progress: float
    created: Instant
    updated: Instant
    problem: str | None
    result: dict[str, Any] | None


def add(
    connection: Connection, job_id: str, kind: str, zone: str | None, owner: str | None
) -> None:
    now = clock.now()
    row = {"id": job_id, "kind": kind, "zone": zone, "owner": owner, "created": now, "updated": now}
    connection.execute(jobs.insert().values(**row, state="running", progress=0))


def get(
    connection: Connection, job_id: str, kind: str, zone: str | None, owner: str | None
) -> Job | None:
    """With an `owner`, only a job of theirs is found."""
    query = sa.select(*jobs.c[Job._fields]).filter_by(id=job_id, kind=kind, zone=zone)
    return first_of(Job, connection.execute(query.filter_by(owner=owner) if owner else query))


def running(connection: Connection, since: Instant) -> int:
    count = sa.select(sa.func.count()).where(jobs.c.state == "running", jobs.c.updated >= since)
    return connection.execute(count).scalar_one()


def update(connection: Connection, job_id: str, **values: Any) -> None:
    statement = jobs.update().where(jobs.c.id == job_id)
    connection.execute(statement.values(**values, updated=clock.now()))


def prune(connection: Connection, kind: str, zone: str | None, keep: int) -> None:
    """Keep those that were last updated: one that still runs is among them, by its heartbeat."""
    alike = sa.select(jobs.c.id).where(jobs.c.kind == kind, jobs.c.zone == zone)
    older = alike.order_by(jobs.c.updated.desc()).offset(keep)
    connection.execute(jobs.delete().where(jobs.c.id.in_(older)))


def forget(connection: Connection, zone: str) -> None:
    connection.execute(jobs.delete().where(jobs.c.zone == zone))
