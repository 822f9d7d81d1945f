"""The league table: each zone's last week of nights, in the order in which to survey them."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from app.core.arrays import medians, ratio
from app.core.time import HOUR, date_of, midnight
from app.leakage.config import LeakageConfig
from app.leakage.daily import DailyFigures
from app.leakage.losses import WEEK_DAYS, ZoneFacts, held_levels, weekly_flows

YEAR_WEEKS = 52
MONTH_DAYS = 30
FLOW_COLUMNS = ("night_flow", "last_week", "last_year", "best", "excess", "leakage", "trend")

Zones = Mapping[str, tuple[DailyFigures, ZoneFacts]]  # by name


def league_days(end_day: int, config: LeakageConfig) -> tuple[int, int]:
    """The first and the end day of what the table for the week before `end_day` needs."""
    return end_day - (config.history_weeks + config.best_weeks - 1) * WEEK_DAYS, end_day


def league_table(parts: Iterable[Zones], config: LeakageConfig) -> pd.DataFrame:
    """A row for each zone, worst first. The figures are of `league_days`; flows are in m3/h.

    The zones come in parts, since the years of thousands would take gigabytes at once. They are
    ranked by their excess in m3 a day: the water that a survey could win back. A zone whose excess
    is unknown has no rank, and comes last.
    """
    table = pd.concat(_rows(zones, config) for zones in parts)
    order = ["excess_m3_per_day", "zone"]
    table = table.sort_values(order, ascending=[False, True], ignore_index=True)
    ranks = pd.Series(table.index + 1, dtype="Int64").where(table.excess.notna())
    table.insert(1, "rank", ranks)
    return table


def _rows(zones: Zones, config: LeakageConfig) -> pd.DataFrame:
    first_day, end_day = league_days(0, config)
    shape = len(zones), end_day - first_day
    nights = np.reshape([_within_boundary(*zone) for zone in zones.values()], shape)
    use = np.reshape([figures.mean_flow for figures, _ in zones.values()], shape) - nights
    facts = pd.DataFrame([facts for _, facts in zones.values()], columns=ZoneFacts._fields)

    weeks, held = weekly_flows(nights), held_levels(nights, config)
    held[:, : -config.history_weeks] = np.nan
    flow, best, trend = weeks[:, -1], np.fmin.reduce(held, 1), weeks[:, -config.trend_weeks :]
    excess, leakage = (flow - best).clip(0), (flow - facts.night_use).clip(0)
    excess_volume, loss = excess * facts.hour_day_factor, leakage * facts.hour_day_factor
    return pd.DataFrame(
        {
            "zone": list(zones),
            "night_flow": flow,
            "last_week": weeks[:, -2],
            "last_year": weeks[:, -1 - YEAR_WEEKS],
            "best": best,
            "excess": excess,
            "excess_m3_per_day": excess_volume,
            "excess_cost_per_day": excess_volume * facts.water_cost,
            "leakage": leakage,
            "loss_m3_per_day": loss,
            "loss_litres_per_connection_day": 1000 * loss / facts.connections,
            "loss_m3_per_km_day": loss / facts.mains_km,
            "monthly_rise_m3_per_day": _slope(trend, config) * MONTH_DAYS * facts.hour_day_factor,
            "daytime_use_change": _use_change(use, held, config),
            "nights": (~np.isnan(nights[:, -WEEK_DAYS:])).sum(1),
            "coverage": [_coverage(*zone) for zone in zones.values()],
            "trend": list(trend),
        }
    )


def _within_boundary(figures: DailyFigures, facts: ZoneFacts) -> np.ndarray:
    """The night flows since the zone last gained or lost an area."""
    days = figures.days
    first = max((day for day in facts.boundary_days if day <= days[-1]), default=days[0])
    return np.where(days >= first, figures.night_flow, np.nan)


def _coverage(figures: DailyFigures, facts: ZoneFacts) -> float:
    """The measured share of the last week, which a clock change makes longer or shorter."""
    end_day = figures.first_day + len(figures.measured_hours)
    start, end = (midnight(date_of(day), facts.timezone) for day in (end_day - WEEK_DAYS, end_day))
    return float(np.nansum(figures.measured_hours[-WEEK_DAYS:])) * HOUR / (end - start)


def _slope(weeks: np.ndarray, config: LeakageConfig) -> np.ndarray:
    """Each row's rise in a day: the median over all pairs of its weeks (Theil-Sen)."""
    earlier, later = np.triu_indices(weeks.shape[1], 1)
    slopes = (weeks[:, later] - weeks[:, earlier]) / ((later - earlier) * WEEK_DAYS)
    enough = (~np.isnan(weeks)).sum(1) >= config.min_trend_weeks
    return np.where(enough, medians(slopes)[:, 0], np.nan)


def _use_change(use: np.ndarray, held: np.ndarray, config: LeakageConfig) -> np.ndarray:
    """The last week's daytime use against that at the best level, as a share of the latter."""
    best_end = (np.nan_to_num(held, nan=np.inf).argmin(1) + 1) * WEEK_DAYS
    days = best_end[:, None] + np.arange(-config.best_weeks * WEEK_DAYS, 0)
    at_best = medians(np.take_along_axis(use, days, 1))[:, 0]
    at_best[np.isnan(held).all(1)] = np.nan
    return ratio(weekly_flows(use[:, -WEEK_DAYS:])[:, 0], at_best, np.nan) - 1
