"""What was known on each morning: the usual flow, and how recent days strayed from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from app.core.arrays import medians, ratio
from app.core.time import HOUR
from app.forecasting.days import Days, fading
from app.forecasting.smoothing import hourly, smooth

HALF_LIFE = 10  # days, of the spread
EVENT = 5  # a calm day's mean errors, beyond which an error that comes once is an event
DRAW = 2  # spreads, beyond which an error that comes weekly is a draw on a timer
FURTHEST = 3  # spreads: the most of an error that is carried into later days
PRIOR_ERROR = 0.03  # of the flow: supposed of one day, until errors are known
PRIOR_DAYS = 3  # for how many days the whole day's spread counts, beside that of a time of day
TINY = 1e-6  # m3/h: the spread of a zone without flow


@dataclass(frozen=True)
class Rows:
    """Pairs of positions: the flow at `target`, foreseen from the flows before `origin`."""

    origin: np.ndarray
    target: np.ndarray


@dataclass(frozen=True)
class Outlook:
    """Arrays have a row for each morning. Only age 0 holds anything of that morning's own day."""

    days: Days
    mornings: np.ndarray  # the days on which origins fall
    errors: np.ndarray  # by age and step; 0 where not known
    known: np.ndarray  # likewise
    lasting: np.ndarray  # the errors from yesterday back, without events and former levels
    spread: np.ndarray  # the size of an error, by step
    steadiness: np.ndarray  # the size of an hour's mean error, against that of a step's

    @classmethod
    def of(
        cls,
        days: Days,
        mornings: np.ndarray,
        flow: np.ndarray,
        usual: np.ndarray,
        passed: np.ndarray | float = 0,
    ) -> Self:
        """`usual` is what each morning would expect of `flow`, by age and step.

        `passed` is the part of each earlier day's error that came from a level now left behind.
        """
        known = ~np.isnan(flow)
        errors = np.where(known, flow - usual, 0)
        tamed = _without_events(errors[:, 1:] - passed * known[:, 1:], known[:, 1:])
        hours, parts = hourly(tamed), days.steps // 24
        if parts > 1:
            events = hours - _without_events(hours, hourly(known[:, 1:]))
            tamed -= events.repeat(parts, axis=-1) * known[:, 1:]
            hours -= events
        fade = fading(HALF_LIFE)
        total, count = fade @ np.abs(tamed), fade @ known[:, 1:].astype(np.float32)
        spread = _spread(total, count, level=np.abs(usual[:, :7]).mean((1, 2)))
        most = FURTHEST * spread[:, None]
        lasting = tamed.clip(-most, most)
        steadiness = ratio((fade @ np.abs(hours)).mean(1), total.mean(1), 1.0)
        return cls(days, mornings, errors, known, lasting, spread, steadiness)

    def locate(self, rows: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each row: its place among the mornings, and its target's day and step."""
        steps = self.days.steps
        place = np.zeros(self.mornings[-1] + 1, int)
        place[self.mornings] = np.arange(len(self.mornings))
        return place[rows.origin // steps], *np.divmod(rows.target, steps)


@dataclass(frozen=True)
class View:
    """Where each row stands in an outlook."""

    outlook: Outlook
    morning: np.ndarray  # its place among the mornings
    now: np.ndarray  # the origin's step
    day: np.ndarray  # these four are the target's
    step: np.ndarray
    role: np.ndarray
    spread: np.ndarray
    ahead: np.ndarray  # steps from the origin to the target

    @classmethod
    def of(cls, outlook: Outlook, rows: Rows) -> Self:
        days, (morning, day, step) = outlook.days, outlook.locate(rows)
        ahead = np.abs(rows.target - rows.origin).astype(np.float32)
        now, spread = rows.origin % days.steps, outlook.spread[morning, step]
        return cls(outlook, morning, now, day, step, days.roles[day], spread, ahead)

    def age(self, weeks: int) -> np.ndarray:
        """Of the last whole day of the target's weekday, or of the one that many weeks before."""
        return (self.outlook.mornings[self.morning] - self.day - 1) % 7 + 1 + 7 * weeks

    def within(self, *, hours: float) -> np.ndarray:
        """Near 1 for leads well inside that time, and fading to 0 beyond it."""
        return np.exp((self.ahead + 0.5) * np.float32(-self.outlook.days.step / HOUR / hours))


def _spread(total: np.ndarray, count: np.ndarray, *, level: np.ndarray) -> np.ndarray:
    """By morning and step, from the faded sum of the errors' sizes and their faded number."""
    # Days fit a shape that was made from them too well, and one day alone fits it exactly.
    free_days = np.maximum(count.mean(1) - 1, 0.2)
    all_day = ((total.mean(1) + PRIOR_ERROR * level) / free_days)[:, None]
    total, count = smooth(total, 2 * HOUR), smooth(count, 2 * HOUR)
    return np.maximum((total + PRIOR_DAYS * all_day) / (count + PRIOR_DAYS), TINY)


def _without_events(errors: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Shrink each large error that was not also made a day or a week before or after."""
    calm = medians(ratio(np.abs(errors).sum(-1), known.sum(-1, np.float32), np.nan))
    low, high = np.zeros_like(errors), np.zeros_like(errors)
    for apart in (1, 7):
        for bound, wider in (low, np.minimum), (high, np.maximum):
            wider(bound[:, apart:], errors[:, :-apart], out=bound[:, apart:])
            wider(bound[:, :-apart], errors[:, apart:], out=bound[:, :-apart])
    beyond = errors - errors.clip(low, high)  # what none of those days shares
    most = np.nan_to_num(EVENT * calm)[..., None] + 1e-9
    return errors - beyond + beyond / np.maximum(np.abs(beyond) / most, 1) ** 2
