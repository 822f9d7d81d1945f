"""The price of a kWh in each step, from weekly periods and dated prices."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.core.time import DAY, HOUR, MINUTE, Duration, Period, local_time
from app.supply.config import STEP

LONGEST_PRICE: Duration = DAY
_THURSDAY = 3  # 1 January 1970


class Weekly(NamedTuple):
    """Hours that recur. If they pass midnight, `days` are those on which they begin."""

    days: tuple[int, ...]  # Monday is 0
    start: Duration  # after midnight
    end: Duration

    def covers(self, local: np.ndarray) -> np.ndarray:
        day, elapsed = np.divmod(local - self.start, DAY)
        length = (self.end - self.start) % DAY or DAY
        return np.isin((day + _THURSDAY) % 7, self.days) & (elapsed < length)


class DatedPrices(NamedTuple):
    """Each price holds from its time until its end. Oldest first."""

    times: np.ndarray
    ends: np.ndarray
    prices: np.ndarray

    @classmethod
    def of(cls, times: np.ndarray, prices: np.ndarray) -> "DatedPrices":
        """Each price holds until the next, for at most a day. One alone holds for an hour.

        A market's prices are an hour apart or less, so a longer gap among them stays a gap.
        """
        gaps = np.diff(times) if len(times) > 1 else np.full(len(times), HOUR)
        before, after = np.append(gaps[:1], gaps), np.append(gaps, gaps[-1:])
        lengths = np.where((after > HOUR) & (before <= HOUR), before, after)[: len(times)]
        return cls(times, times + np.minimum(lengths, LONGEST_PRICE), prices)

    def runs(self) -> list[Period]:
        """The periods that the prices cover without a gap."""
        starts, ends = np.setdiff1d(self.times, self.ends), np.setdiff1d(self.ends, self.times)
        return list(zip(starts.tolist(), ends.tolist(), strict=True))


def minutes_of(times: np.ndarray) -> np.ndarray:
    """Every minute of the steps that begin at those times, shape (steps, minutes)."""
    return times[:, None] + np.arange(0, STEP, MINUTE)


def step_prices(
    times: np.ndarray,
    timezone: str,
    standard: float,
    periods: Sequence[tuple[Weekly, float]],
    dated: DatedPrices,
) -> np.ndarray:
    """The mean price of each step: a dated one, else the last period's, else the standard."""
    minutes = minutes_of(times)
    local, prices = local_time(minutes, timezone), np.full(minutes.shape, float(standard))
    for hours, price in periods:
        prices[hours.covers(local)] = price
    firsts, ends = np.searchsorted(minutes.ravel(), (dated.times, dated.ends))
    for first, end, price in zip(firsts, ends, dated.prices, strict=True):
        prices.flat[first:end] = price  # one that begins within another interrupts it
    return prices.mean(axis=1)
