"""Times in a query: an instant, or a date or a time on the local clock."""

import re
from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from fastapi import Query

from app.core.errors import BadInput
from app.core.time import Instant, Period, instant_of

YEARS = range(1900, 2200)

When = Annotated[
    str | None,
    Query(max_length=64, description="A date or an ISO 8601 time, by default on the local clock."),
]
Limit = Annotated[int, Query(ge=1, le=1_000_000, description="The most rows on one page.")]


def instant(text: str, timezone: str | None) -> Instant:
    try:
        # The + of an offset arrives as a space unless the client escaped it.
        moment = datetime.fromisoformat(re.sub(r"(:[\d.]+) (\d\d:?\d\d)$", r"\1+\2", text))
    except ValueError:
        moment = None
    if moment is None or moment.year not in YEARS:
        raise BadInput(f"{text!r} is not a time. Send one like 2026-03-02 or 2026-03-02T06:00:00Z.")
    if moment.tzinfo:
        return instant_of(moment)
    if timezone is None:
        raise BadInput(
            f"The meter has no time zone, so give {text!r} an offset, such as Z or +01:00."
        )
    return instant_of(moment.replace(tzinfo=ZoneInfo(timezone)))


def period(start: str | None, end: str | None, timezone: str | None, default: Period) -> Period:
    first = instant(start, timezone) if start else default[0]
    last = instant(end, timezone) if end else default[1]
    if start and end and last < first:
        raise BadInput("`end` is before `start`.")
    return first, max(first, last)


def recent(start: str | None, end: str | None, timezone: str, default: Period) -> Period:
    """As `period`, but given only an end, it keeps the default's length."""
    shift = instant(end, timezone) - default[1] if end else 0
    return period(start, end, timezone, (default[0] + shift, default[1]))
