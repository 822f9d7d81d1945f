"""A zone's night flow by the week, against the best that it has held, and what a repair saved."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from app.core.arrays import moving_medians
from app.core.time import date_of
from app.leakage.config import LeakageConfig
from app.leakage.daily import DailyFigures

WEEK_DAYS = 7


class ZoneFacts(NamedTuple):
    """What the readings cannot tell. NaN if the utility has not said."""

    boundary_days: tuple[int, ...] = ()  # on which it gained or lost an area, oldest first
    night_use: float = np.nan  # m3/h
    hour_day_factor: float = 24
    connections: float = np.nan
    mains_km: float = np.nan
    water_cost: float = np.nan  # of a cubic metre
    timezone: str = "UTC"


class Saving(NamedTuple):
    """Night flows in m3/h. NaN until enough nights are known."""

    before: float
    after: float
    saved: float
    saved_m3_per_day: float
    saved_cost_per_day: float


def monday_of(day: int) -> int:
    return day - date_of(day).weekday()


def weekly_flows(nights: np.ndarray) -> np.ndarray:
    """Each week's median, if most of its nights are known. The last axis holds whole weeks."""
    return moving_medians(nights, WEEK_DAYS, WEEK_DAYS)


def held_levels(nights: np.ndarray, config: LeakageConfig) -> np.ndarray:
    """The level that had been held at the end of each week, shaped as `weekly_flows`."""
    return moving_medians(nights, config.best_weeks * WEEK_DAYS, WEEK_DAYS)


def weeks_table(figures: DailyFigures, facts: ZoneFacts, config: LeakageConfig) -> pd.DataFrame:
    """A row for each week of `figures`, which must be whole weeks. Flows are in m3/h.

    All weeks within one boundary share a best level: that of the last of them.
    """
    starts = figures.days[::WEEK_DAYS]
    flow, best = np.full((2, len(starts)), np.nan)
    # Each boundary in turn takes over the weeks that reach into it.
    firsts = figures.first_day, *facts.boundary_days
    for first, end in zip(firsts, (*facts.boundary_days, np.inf), strict=True):
        nights = np.where(
            (figures.days >= first) & (figures.days < end), figures.night_flow, np.nan
        )
        within = starts + WEEK_DAYS > first
        held = held_levels(nights, config)[starts < end][-config.history_weeks :]
        flow[within], best[within] = (
            weekly_flows(nights)[within],
            np.fmin.reduce(held, initial=np.nan),
        )
    excess = (flow - best).clip(0)
    return pd.DataFrame(
        {
            "start": [date_of(day) for day in starts],
            "night_flow": flow,
            "leakage": (flow - facts.night_use).clip(0),
            "best": best,
            "excess": excess,
            "excess_m3_per_day": excess * facts.hour_day_factor,
            "nights": (~np.isnan(figures.night_flow)).reshape(-1, WEEK_DAYS).sum(1),
        }
    )


def savings(
    figures: DailyFigures, days: Sequence[int], facts: ZoneFacts, config: LeakageConfig
) -> list[Saving]:
    """For each day of a repair, the median night before it less the median night after it.

    Neither side reaches past another day of repairs, or a change of boundary.
    """

    def level(first: int, end: int) -> float:
        flows = figures.night_flow[(figures.days >= first) & (figures.days < end)]
        known = flows[~np.isnan(flows)]
        return float(np.median(known)) if len(known) >= config.min_repair_nights else np.nan

    found = []
    for day in days:
        firsts = [other + 1 for other in days if other < day]
        firsts += [change for change in facts.boundary_days if change <= day]
        ends = [other for other in (*days, *facts.boundary_days) if other > day]
        before = level(max([day - config.repair_nights, *firsts]), day)
        after = level(day + 1, min([day + 1 + config.repair_nights, *ends]))
        volume = (before - after) * facts.hour_day_factor
        found.append(Saving(before, after, before - after, volume, volume * facts.water_cost))
    return found
