"""How much of a rise in night flow a season explains.

A leak adds one steady flow to every hour of one zone. Visitors and watered gardens change the
daytime use, make days and nights uneven, come to the neighbours too, and came last year.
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
    """Shares are of the zone's mean flow on the earlier nights.

    Each sign in the zone's own flow is divided by its scale. The sum of their squares is the
    evidence of a season, which explains a rise of `explained_share` times its square. So a weak
    sign hides no leak, and a strong one explains any rise.
    """

    explained_share: float = 0.08
    recent_days: int = 14
    """The days that are compared with the earlier ones."""
    use_scale: float = 0.14
    """For the change of daytime use, either way."""
    sudden_use_scale: float = 0.08
    """For that of the last two days, as when a heat wave begins."""
    peak_use_scale: float = 0.3
    """For its highest rise in `peak_days`: the nights are the last to leave a season."""
    peak_days: int = 56
    use_scatter_scale: float = 0.06
    """For what its change from week to week has gained."""
    night_scatter_scale: float = 0.06
    """For the change from night to night."""
    calm_share: float = 0.1
    """If the nights rose by less at this time last year, the zone has no season now."""
    calm_factor: float = 1.5
    """The scales are then so many times as large."""

    neighbour_nights: int = 4
    """The last nights of the neighbours, which must keep up with a quick rise."""
    neighbour_quantile: float = 0.25
    """The rise that the neighbours share is this quantile of theirs: some leak too."""
    fewest_neighbours: int = 2
    last_year_scale: float = 0.4
    """Last year's rise by this share explains one as large. Half of it explains a quarter."""
    last_year_nights: int = 28
    """That rise must have held for this many nights."""
    last_year_days: int = 35
    """It is sought up to this long after the same day. Seasons come early or late."""


def explained_rises(
    history: Nights, earlier: slice, neighbours: Sequence[Nights], config: SeasonConfig
) -> dict[Sign, float]:
    """The rise since the `earlier` nights that each sign explains, in m3/h. NaN if it is unknown.

    The signs in the zone's own flow count together, under the name of the strongest.
    `history` ends with tonight, and `neighbours` cover the same days.
    """
    flow = median(np.abs(history.mean[earlier]))
    if not flow > 0:
        return {"last_year": np.nan}
    last_year = _last_years_rise(history, config) / flow
    signs = _own_signs(history, earlier, config)
    scale = flow * (config.calm_factor if last_year < config.calm_share else 1)
    evidence = sum(signs.values()) / scale**2
    return {
        max(signs, key=signs.__getitem__): flow * config.explained_share * evidence**2,
        "neighbours": flow * _shared_rise(neighbours, earlier, config),
        "last_year": flow * last_year**2 / config.last_year_scale,
    }


def night_scatter(minimum: np.ndarray) -> float:
    """The median change from night to night, which a growing leak does not widen."""
    return median(np.abs(np.diff(known(minimum))))


def _own_signs(history: Nights, earlier: slice, config: SeasonConfig) -> dict[Sign, float]:
    """The sum of squares of each kind of sign, in (m3/h)². One that is unknown adds nothing."""
    use, recent = _daytime_use(history), slice(-config.recent_days - 1, None)
    levels = moving_medians(use[-config.peak_days - config.recent_days :], config.recent_days)
    changes = levels[config.recent_days :] - median(use[earlier])
    # Each day is set against its own weekday: a weekend is no change of use.
    weeks = take(use, np.arange(len(use))[:, None] - np.array([7, 14, 21]))
    sudden = median(use[-3:-1] - medians(weeks[-3:-1])[:, 0])
    scatter = np.abs(use - weeks[:, 0])
    new_scatter = median(scatter[recent]) - median(scatter[earlier])
    daytime = [
        changes[-1] / config.use_scale,
        sudden / config.sudden_use_scale,
        np.fmax.reduce(changes, initial=0) / config.peak_use_scale,
        np.fmax(new_scatter, 0) / config.use_scatter_scale,
    ]
    nights = night_scatter(history.minimum[recent]) / config.night_scatter_scale
    return {
        "daytime_use": float(np.nansum(np.square(daytime))),
        "uneven_nights": float(np.nan_to_num(nights)) ** 2,
    }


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
    if 2 * len(known(before)) < len(before):  # the record may have begun within the season
        before = after
    top = np.fmax.reduce(levels[start:end])
    return float(np.maximum(top - np.fmax(np.fmin.reduce(before), np.fmin.reduce(after)), 0))
