"""What a reader may ask about earlier bodies. The service answers from its database."""

from typing import NamedTuple

import numpy as np

from app.core.time import Instant, Period


class Assignment(NamedTuple):
    """One field of a gateway's series feeds a meter, up to that meter's next assignment."""

    meter: str
    since: Instant  # a meter's first assignment also has all that went before
    key: str  # a digest of the series and the field
    source: str  # the same, without the host
    ids: list[str]  # that its meter may have
    noted: Instant  # by our own clock


class Move(NamedTuple):
    """Readings that go to another meter."""

    old: str
    new: str
    period: Period


class History:
    """This one remembers nothing."""

    def values_at(self, meter: str, times: np.ndarray) -> np.ndarray:
        """The meter's stored values, with NaN where it has none."""
        return np.full(len(times), np.nan)

    def last_time(self, meter: str, end: Instant) -> Instant:
        """That of the meter's last reading before `end`, or 0."""
        return 0

    def present_meters(self, keys: list[str], since: Instant) -> list[str] | None:
        """The meters of these series, if each has had its meter ever since that time."""
        return None

    def assignments(
        self, keys: list[str], sources: list[str], ids: list[str]
    ) -> tuple[int, list[Assignment]]:
        """A revision, and every assignment of the meters that have such a key, source or id."""
        return 0, []

    def save(self, revision: int, by_meter: dict[str, list[Assignment]], moves: list[Move]) -> bool:
        """Store all the assignments of some meters. False if any changed since the revision."""
        return True
