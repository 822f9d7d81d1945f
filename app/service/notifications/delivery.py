"""The outbox: written in an alert's own transaction, and emptied by the leader."""

import threading
from collections.abc import Callable, Collection

import structlog

from app import clock
from app.core.errors import Unavailable
from app.core.time import MINUTE, SECOND, Instant
from app.service.catalog.zones import Zone
from app.service.notifications import messages
from app.service.notifications.channels import addressed, settings_of
from app.service.notifications.senders import Attempt, Failure, send
from app.service.runtime import metrics
from app.service.runtime.resources import Runtime
from app.store.alerting import channels
from app.store.alerting.alerts import StoredAlert
from app.store.alerting.channels import OutboxMessage
from app.store.engine.database import Connection, Database

FIRST_RETRY, SLOWEST_RETRY = 5 * SECOND, 10 * MINUTE
# With those pauses, an outage is borne for three days, and a refusal for an hour.
MOST_ATTEMPTS: dict[Failure, int] = {"outage": 440, "refusal": 13, "bounce": 1}
GIVEN_UP_KEPT = 100  # of each channel
# Longer than any attempt, so that a new leader does not repeat one that is under way.
RESERVED_FOR = MINUTE

log = structlog.get_logger()


def announce(
    connection: Connection, zone: Zone, alert: StoredAlert, event: str, others: Collection[str] = ()
) -> None:
    """Once to each channel of the zone, or of the `others` that the alert concerns too.

    A channel that takes no endings is still told of a withdrawal: it was told a falsehood.
    """
    message, to_all = messages.about(zone, alert, event), event == "raised" or alert.withdrawn
    for row in channels.held(connection):
        channel = settings_of(row)
        concerned = not channel.zones or not {zone.name, *others}.isdisjoint(channel.zones)
        if concerned and (to_all or channel.endings):
            channels.enqueue(connection, row.id, zone.id, addressed(message))


def deliver_due(runtime: Runtime, leading: Callable[[], bool]) -> None:
    """Each channel gets a thread that nothing waits for: a hanging receiver holds up no other."""
    with runtime.database.read() as connection:
        waiting = channels.with_messages_due(connection, clock.now())
    for channel_id in waiting:
        task = (runtime.database, channel_id, leading)
        threading.Thread(name="job delivery", target=_drain, args=task, daemon=True).start()


def _drain(database: Database, channel_id: int, leading: Callable[[], bool]) -> None:
    try:
        while leading() and _deliver_next(database, channel_id):
            pass
    except Unavailable as error:
        log.error("job failed", job="delivery", problem=str(error))


def _deliver_next(database: Database, channel_id: int) -> bool:
    with database.write() as connection:
        now = clock.now()
        channel = channels.claim(connection, channel_id, now, now + RESERVED_FOR)
        if not channel:
            return False
        queued = channels.next_due(connection, channel_id, now)
        if not queued:
            channels.note(connection, channel_id, busy_until=0)
            return False
        if earlier := _must_follow(connection, channel_id, queued):
            channels.note_message(connection, queued.id, due=earlier.due)
            channels.note(connection, channel_id, busy_until=0)
            return True

    attempt = send(settings_of(channel), queued.message, queued.reached)
    if attempt.problem:
        log.warning("delivery failed", channel=channel.name, problem=attempt.problem)
        metrics.JOB_FAILURES.labels("delivery").inc()

    with database.write() as connection:
        now = clock.now()
        channels.note(connection, channel_id, busy_until=0, problem=attempt.problem)
        if attempt.reached or not attempt.problem:
            channels.note(connection, channel_id, last_delivered=now)
        if attempt.problem:
            _postpone_or_give_up(connection, channel_id, queued, attempt, now)
        else:
            channels.remove(connection, queued.id)
    return not attempt.problem


def _must_follow(
    connection: Connection, channel_id: int, queued: OutboxMessage
) -> OutboxMessage | None:
    """An ending that overtook its alert's retry would leave the receiver thinking that it stands.

    A message that some recipients have holds nothing up: they must not wait for the others.
    """
    for earlier in channels.waiting_before(connection, channel_id, queued):
        if earlier.message["alert"]["id"] == queued.message["alert"]["id"] and not earlier.reached:
            return earlier
    return None


def _postpone_or_give_up(
    connection: Connection, channel_id: int, queued: OutboxMessage, attempt: Attempt, now: Instant
) -> None:
    attempts = queued.attempts + 1
    given_up = attempts >= MOST_ATTEMPTS[attempt.failure]
    channels.note_message(
        connection,
        queued.id,
        attempts=attempts,
        problem=attempt.problem,
        reached=[*queued.reached, *attempt.reached],
        due=now + min(FIRST_RETRY * 2**queued.attempts, SLOWEST_RETRY),
        given_up=now if given_up else None,
    )
    if given_up:
        channels.prune_given_up(connection, channel_id, GIVEN_UP_KEPT)
