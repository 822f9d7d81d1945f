"""An event in a zone, and the life of its one alert.

                     grows             grows
                     +---+             +---+
                     v   |  a day on   v   |    accept
        onset --> high or low flow --> level shift ----> ended, accepted
                         |                 |
                         +--- flow back ---+-----------> ended

The other kinds are raised and end, and a night flow can be accepted too. Late readings `rewind`
an alert, and the checks then bring it forward again. At any stage it is withdrawn if its readings
turn out to have been wrong, and no check then takes any account of it.
"""

from dataclasses import dataclass, field
from typing import Literal

from app.core.errors import NotReady
from app.core.time import DAY, Instant

Kind = Literal["high_flow", "low_flow", "level_shift", "night_flow", "meter_silent", "meter_stuck"]

FLOW_KINDS = ("high_flow", "low_flow")
EVENT_KINDS = (*FLOW_KINDS, "level_shift")  # the stages of a flow that has left its forecast
LASTING_KINDS = ("level_shift", "night_flow")  # an operator may accept these as the new normal
SHIFT_AFTER = DAY


@dataclass
class Alert:
    """One event. `raised`, `shifted` and `ended` are the times of the readings that decided them.

    Sizes are excess flows in m3/h, negative for a shortfall.
    """

    kind: Kind
    began: Instant
    raised: Instant
    ended: Instant | None = None
    meter: str | None = None
    size: float | None = None  # the mean
    volume: float | None = None  # m3
    normal: float | None = None  # m3/h: the earlier night flow, or a stuck meter's value
    id: int | None = None
    shifted: Instant | None = None
    accepted: bool = False
    doubt: str | None = None  # why a night flow may be no leak: a season's sign, or "first_year"
    exclusion_id: int | None = None  # an operator has marked it as a burst
    withdrawn: bool = False  # it was no event. It has ended, and has no volume
    present_size: float | None = None
    first_size: float | None = None  # of the readings that raised it
    raised_size: float | None = None  # when it was last raised: at first, or for its growth
    baseline: bytes | None = field(default=None, repr=False)  # the forecast from before it began
    settled_weeks: int = 0  # its first weeks, which late readings can no longer change
    settled_volume: float = 0.0  # m3 in those weeks

    @property
    def stands(self) -> bool:
        return self.ended is None

    @property
    def sign(self) -> int:
        """1 for too much flow, and -1 for too little."""
        return -1 if self.kind == "low_flow" or (self.first_size or 0) < 0 else 1

    def overlaps(self, start: Instant, end: Instant | None) -> bool:
        return (end is None or self.began < end) and (self.ended is None or start < self.ended)

    def shift(self, time: Instant) -> None:
        self.kind, self.shifted = "level_shift", time

    def grow(self) -> None:
        self.raised_size = self.present_size

    def end(self, time: Instant) -> None:
        self.ended = max(time, self.raised)

    def withdraw(self, time: Instant) -> None:
        self.withdrawn, self.volume = True, None
        self.end(self.ended or time)

    def accept(self, time: Instant) -> None:
        """End it for an operator. A flow whose meter is lost must not stand for ever either."""
        overdue = self.kind in FLOW_KINDS and time - self.began > SHIFT_AFTER
        if self.kind not in LASTING_KINDS and not overdue:
            raise NotReady(f"A {self.kind} alert ends by itself. Acknowledge it instead.")
        if self.stands:
            self.accepted = True
            self.end(time)

    def rewind(self, time: Instant) -> None:
        """Undo what later readings decided. What an operator decided stays."""
        if self.accepted or self.withdrawn:
            return
        if self.ended and self.ended > time:
            self.ended = None
        if self.shifted and self.shifted > time:
            self.kind, self.shifted = "high_flow" if self.sign > 0 else "low_flow", None

    def is_same_event(self, other: "Alert") -> bool:
        alike = self.kind == other.kind or {self.kind, other.kind} <= {*EVENT_KINDS}
        same_side = (self.meter, self.sign) == (other.meter, other.sign)
        return alike and same_side and self.overlaps(other.began, other.ended)


def of_kind(alerts: list[Alert], *kinds: str) -> list[Alert]:
    return [alert for alert in alerts if alert.kind in kinds and not alert.withdrawn]


def standing(alerts: list[Alert], *kinds: str) -> list[Alert]:
    """Those of these kinds that stand, in the order in which they were raised."""
    return sorted((a for a in of_kind(alerts, *kinds) if a.stands), key=lambda a: a.raised)
