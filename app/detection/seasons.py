"""How much of a rise in night flow a season explains.

A leak adds one steady flow to every hour of one zone. Visitors and watered gardens change the
daytime use, make the nights uneven, come to the neighbours too, and came last year.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.core.arrays import known, median, medians, moving_medians, take
from app.detection.night_flow import Nights

Sign = Literal["daytime_use", "uneven_nights", "neighbours", "last_year"]

YEAR = 364  # days, so that weekdays match


@dataclass(frozen=True)
class SeasonConfig:
    """Shares are of the zone's mean flow on the earlier nights."""

    recent_days: int = 14
    """The days that are compared with the earlier ones."""
    use_scale: float = 0.08
    """A change of daytime use by this share explains a rise as large. Twice that explains four."""
    scatter_nights: int = 21
    """The nights on which the present scatter is measured."""
    usual_scatter: float = 2
    """It can be this many times the earlier scatter by chance."""
    scatter_factor: float = 6
    """The rest of it explains a rise of this many times as much."""
    neighbour_nights: int = 4
    """The last nights of the neighbours, which must keep up with a quick rise."""
    neighbour_quantile: float = 0.25
    """The rise that the neighbours share is this quantile of theirs: some leak too."""
    fewest_neighbours: int = 2
    last_year_scale: float = 0.4
    """As `use_scale`, for last year's rise."""
    last_year_nights: int = 28
    """That rise must have held for this many nights."""
    last_year_days: int = 35
    """It is sought up to this long after the same day. Seasons come early or late."""


def explained_rises(
    history: Nights, earlier: slice, neighbours: Sequence[Nights], config: SeasonConfig
) -> dict[Sign, float]:
    """The rise since the `earlier` nights that each sign explains, in m3/h. NaN if it is unknown.

    `history` ends with tonight, and `neighbours` cover the same days.
    """
    flow, use = median(np.abs(history.mean[earlier])), _daytime_use(history)
    scatter = night_scatter(history.minimum[-config.scatter_nights - 1 :])
    new_scatter = scatter - config.usual_scatter * night_scatter(history.minimum[earlier])
    use_change = median(use[-config.recent_days :]) - median(use[earlier])
    return {
        "daytime_use": _by_square(use_change, config.use_scale * flow),
        "uneven_nights": config.scatter_factor * new_scatter,
        "neighbours": flow * _shared_rise(neighbours, earlier, config),
        "last_year": _by_square(_last_years_rise(history, config), config.last_year_scale * flow),
    }


def explained_by_last_days(history: Nights, earlier: slice, config: SeasonConfig) -> float:
    """As "daytime_use", for a heat wave that has only just begun.

    The last two whole days are each set against their own weekday: a weekend is no change of use.
    """
    use = _daytime_use(history)
    days = len(use) - np.array([3, 2])
    weekdays = take(use, days[:, None] - np.array([7, 14, 21]))
    change = median(use[days] - medians(weekdays)[:, 0])
    return _by_square(change, config.use_scale * median(np.abs(history.mean[earlier])))


def night_scatter(minimum: np.ndarray) -> float:
    """The median change from night to night, which a growing leak does not widen."""
    return median(np.abs(np.diff(known(minimum))))


def _by_square(change: float, scale: float) -> float:
    """A small change is noise, and must not hide a leak."""
    return change**2 / scale if scale > 0 else np.nan


def _daytime_use(history: Nights) -> np.ndarray:
    """A day's mean less the nights on both its sides, so that a growing leak adds nothing to it."""
    return history.mean - (history.minimum + np.append(history.minimum[1:], np.nan)) / 2


def _shared_rise(neighbours: Sequence[Nights], earlier: slice, config: SeasonConfig) -> float:
    """As a share of each one's mean flow."""
    shares = [
        (median(one.minimum[-config.neighbour_nights :]) - median(one.minimum[earlier])) / flow
        for one in neighbours
        if (flow := median(np.abs(one.mean[earlier]))) > 0
    ]
    rises = known(np.array(shares))
    if len(rises) < config.fewest_neighbours:
        return np.nan
    return float(np.quantile(rises, config.neighbour_quantile))


def _last_years_rise(history: Nights, config: SeasonConfig) -> float:
    """How far the nights rose at this time last year, and fell again."""
    levels = moving_medians(history.minimum, config.last_year_nights)
    start, end = -YEAR, config.last_year_days - YEAR
    before, after = levels[start - YEAR // 2 : start], levels[end:]
    top = np.fmax.reduce(levels[start:end])
    return float(np.maximum(top - np.fmax(np.fmin.reduce(before), np.fmin.reduce(after)), 0))
