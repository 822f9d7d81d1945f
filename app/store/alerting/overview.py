"""Each zone's state, worked out in SQL so that a page of zones or their counts load no others."""

from collections.abc import Collection
from typing import Any, Literal, NamedTuple, get_args

import sqlalchemy as sa

from app.core.time import HOUR, WEEK, Instant
from app.store.alerting.alerts import STANDS, UNSEEN, UNSETTLED, Reservoirs, among
from app.store.engine.database import Connection
from app.store.records import all_of
from app.store.tables import alerts, zone_groups, zones

# The worst first.
State = Literal[
    "alert",
    "acknowledged",
    "unseen",
    "muted_alert",
    "muted_unseen",
    "late_readings",
    "unchecked",
    "old_readings",
    "no_forecast",
    "fault",
    "no_readings",
    "muted",
    "normal",
]
STATES: tuple[State, ...] = get_args(State)
ALERTING = {"alert", "acknowledged", "muted_alert"}
MOST_URGENT_FIRST = (
    "reservoir_low",
    "reservoir_short",
    "high_flow",
    "low_flow",
    "meter_silent",
    "meter_stuck",
    "reservoir_gauge",
    "level_shift",
    "night_flow",
)
LATE, OLD = 5 * HOUR // 2, WEEK  # an hourly meter's newest reading can be two hours old
FAR_OFF = 0.2  # of the forecast. If less counted, calm zones would trade places at every reading


class Scope(NamedTuple):
    """The zones that are looked at, and when."""

    names: Collection[str] | None  # None: all
    reservoirs: Reservoirs
    now: Instant
    checked_since: Instant  # a zone that was last checked before this has no scheduler


class Selection(NamedTuple):
    states: Collection[State] = ()  # none: any
    unseen: bool = False  # only those with an alert that ended unseen, whatever their state
    search: str = ""  # a part of the name
    order: Literal["name", "worst"] = "name"
    offset: int = 0
    limit: int | None = None
    muted: bool = False  # only those, whatever their state


class ListedZone(NamedTuple):
    id: int
    name: str
    settings: dict[str, Any]
    status: dict[str, Any] | None
    training_problem: str | None
    detected_at: Instant
    muted_until: Instant
    state: State


class Counts(NamedTuple):
    """Of zones, but for `new_alerts`: the unacknowledged alerts of zones that are not muted."""

    states: dict[State, int]
    groups: dict[str, int]
    zones: int
    muted: int
    unchecked: int
    no_scheduler: int
    unseen: int
    new_alerts: int


def page(
    connection: Connection, scope: Scope, selection: Selection
) -> tuple[list[ListedZone], int]:
    """The selected zones, and how many there are without the offset and limit."""
    facts = _facts(scope)
    wanted = [facts.c.name.icontains(selection.search, autoescape=True)]
    if selection.states:
        wanted.append(facts.c.state.in_(selection.states))
        if ALERTING.issuperset(selection.states):  # so that no other zone's status is parsed
            wanted.append(facts.c.alerting)
    if selection.unseen:
        wanted.append(facts.c.unseen)
    if selection.muted:
        wanted.append(facts.c.muted)
    # "zone 9" comes before "zone 10".
    stem = sa.func.lower(sa.func.rtrim(facts.c.name, "0123456789"))
    order: list[sa.ColumnElement] = [stem, sa.func.length(facts.c.name), facts.c.name]
    if selection.order == "worst":
        order = [_place(facts.c.state, STATES), facts.c.urgency, facts.c.far_off.desc(), *order]
    query = sa.select(*facts.c[ListedZone._fields]).where(*wanted).order_by(*order)
    query = query.offset(selection.offset).limit(selection.limit)
    found = all_of(ListedZone, connection.execute(query))
    if not selection.offset and len(found) != selection.limit:
        return found, len(found)
    total = sa.select(sa.func.count()).select_from(facts).where(*wanted)
    return found, connection.execute(total).scalar_one()


def counts(connection: Connection, scope: Scope) -> Counts:
    facts = _facts(scope)
    flags = facts.c["muted", "unchecked", "no_scheduler", "unseen"]
    by_state = sa.select(
        facts.c.state,
        sa.func.count(),
        *(sa.func.count().filter(flag) for flag in flags),
        sa.func.sum(facts.c.new_alerts),
    ).group_by(facts.c.state)
    rows = {state: numbers for state, *numbers in connection.execute(by_state)}
    totals = (int(sum(row[column] for row in rows.values())) for column in range(len(flags) + 2))
    states = {state: rows[state][0] if state in rows else 0 for state in STATES}
    by_group = sa.select(zone_groups.c.name, sa.func.count()).join(zones).where(_within(scope))
    groups = connection.execute(by_group.group_by(zone_groups.c.name)).all()
    return Counts(states, dict(sorted(groups)), *totals)


def _within(scope: Scope) -> sa.ColumnElement:
    return sa.true() if scope.names is None else zones.c.name.in_(scope.names)


def _place(column: sa.ColumnElement, values: tuple[str, ...]) -> sa.ColumnElement:
    return sa.case({value: place for place, value in enumerate(values)}, value=column)


def _facts(scope: Scope) -> sa.Subquery:
    """The zones, with their states and what else they are ordered or counted by."""
    news = _alerts_by_zone(scope.reservoirs)
    standing, new, unseen = news.c["standing", "new", "unseen"]
    newest, flow, expected, today = (
        zones.c.status[name].as_float() for name in ("newest_reading", "flow", "expected", "today")
    )
    problem, reason = (zones.c.status[name].as_string() for name in ("problem", "unchecked"))
    muted, no_scheduler = zones.c.muted_until > scope.now, zones.c.detected_at < scope.checked_since
    state = sa.case(
        ((standing > 0) & muted, "muted_alert"),
        (new > 0, "alert"),
        (standing > 0, "acknowledged"),
        ((unseen > 0) & muted, "muted_unseen"),
        (unseen > 0, "unseen"),
        (no_scheduler, "unchecked"),
        (newest.is_(None), "no_readings"),
        (newest < scope.now - OLD, "old_readings"),
        (newest < scope.now - LATE, "late_readings"),
        (today.is_(None), "no_forecast"),
        (problem.is_not(None) | zones.c.training_problem.is_not(None), "fault"),
        (reason.is_not(None), "unchecked"),
        (muted, "muted"),
        else_="normal",
    )
    off = sa.func.abs(flow / sa.func.nullif(expected, 0.0) - 1)
    query = sa.select(
        zones,
        state.label("state"),
        sa.func.coalesce(news.c.urgency, 0).label("urgency"),
        sa.case((off > FAR_OFF, off), else_=0).label("far_off"),
        muted.label("muted"),
        (no_scheduler | reason.is_not(None)).label("unchecked"),
        no_scheduler.label("no_scheduler"),
        (standing > 0).label("alerting"),
        (unseen > 0).label("unseen"),
        sa.case((muted, 0), else_=sa.func.coalesce(new, 0)).label("new_alerts"),
    )
    return query.outerjoin(news, news.c.zone_id == zones.c.id).where(_within(scope)).subquery()


def _alerts_by_zone(reservoirs: Reservoirs) -> sa.Subquery:
    new = STANDS & alerts.c.acknowledged.is_(None)
    unseen = UNSEEN & alerts.c.kind.not_in(["meter_silent", "meter_stuck"])  # those are back
    urgency = _place(alerts.c.kind, MOST_URGENT_FIRST) + sa.case((new, 0), else_=100)
    query = sa.select(
        alerts.c.zone_id,
        sa.func.count().filter(STANDS).label("standing"),
        sa.func.count().filter(new).label("new"),
        sa.func.count().filter(unseen).label("unseen"),
        sa.func.min(urgency).filter(STANDS).label("urgency"),
    )
    return query.where(UNSETTLED, among(reservoirs)).group_by(alerts.c.zone_id).subquery()
