"""An event in a zone, from when it is raised until it ends."""

from dataclasses import dataclass
from typing import Literal

from app.core.time import Instant

Kind = Literal["high_flow", "low_flow", "level_shift", "night_flow", "meter_silent", "meter_stuck"]

FLOW_KINDS = ("high_flow", "low_flow")
LASTING_KINDS = ("level_shift", "night_flow")  # an operator may accept these as the new normal


@dataclass
class Alert:
    """One event. `raised` and `ended` are the times of the readings that decided them."""

    kind: Kind
    began: Instant
    raised: Instant
    ended: Instant | None = None
    meter: str | None = None
    size: float | None = None  # the mean excess in m3/h, negative for a shortfall
    volume: float | None = None  # m3; a level shift keeps that of its first day
    normal: float | None = None  # m3/h: the earlier night flow, or a stuck meter's value
    id: int | None = None

    @property
    def stands(self) -> bool:
        return self.ended is None

    def overlaps(self, start: Instant, end: Instant | None) -> bool:
        return (end is None or self.began < end) and (self.ended is None or start < self.ended)


def of_kind(alerts: list[Alert], *kinds: str) -> list[Alert]:
    return [alert for alert in alerts if alert.kind in kinds]
