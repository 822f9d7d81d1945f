"""Cues: reasons to expect more or less than the usual flow. The network decides how far to
trust each, so a cue only has to point the right way. They are measured in spreads.
"""

import numpy as np

from app.core.arrays import ratio
from app.core.calendar import DAY_CLASSES, HOLIDAY, SATURDAY
from app.core.time import MINUTE
from app.forecasting.days import fading, past
from app.forecasting.features.latest import latest_errors
from app.forecasting.features.level import HALF_LIFE, Levels
from app.forecasting.features.residuals import DRAW, FURTHEST, View
from app.forecasting.features.seasonal_profile import OPINIONS
from app.forecasting.smoothing import middle, smooth, standing_out

Cues = dict[str, np.ndarray]

LARGEST = 30  # spreads
DRYING = 0.6  # the share of the rain in the soil that is left a day later
HEAT = 4  # degrees that count as one spread
# These vary too seldom to be learned well. A smaller cue needs a larger weight, which decays more.
DOUBTED = {"always": 0.3, "any day's shape": 0.3, "holiday": 0.5}


def of(view: View, opinions: np.ndarray, past_shapes: np.ndarray, levels: Levels) -> Cues:
    """`opinions` are of each target's shape. `past_shapes` are by morning, age and step."""
    level, shape = levels.now[view.morning], opinions[:, 0]
    names = [f"{opinion} shape" for opinion in OPINIONS[1:]]
    flows = dict(zip(names, level * (opinions[:, 1:].T - shape), strict=True))
    flows["habit"] = _habit(view)
    flows |= _weeks(view, past_shapes, levels) | latest_errors(view, past_shapes, shape)
    cues = {name: flow / view.spread for name, flow in flows.items()}
    cues |= _calendar(view, cues["any day's shape"]) | _weather(view)
    return cues | {name: scale * cues[name] for name, scale in DOUBTED.items()}


def _habit(view: View) -> np.ndarray:
    """How this time of day has strayed in the last weeks, on days of the target's kind."""
    outlook = view.outlook
    kinds = DAY_CLASSES[past(outlook.days.roles, outlook.mornings, 0)[:, 1:]]
    weights = (kinds[:, None] == np.unique(DAY_CLASSES)[:, None]) * fading(
        7
    )  # by morning, kind and age
    weights /= weights.sum(-1, keepdims=True) + 0.45  # a few days make less of a habit
    by_kind = smooth(weights @ outlook.lasting, 20 * MINUTE)
    return by_kind[view.morning, DAY_CLASSES[view.role], view.step]


def _weeks(view: View, past_shapes: np.ndarray, levels: Levels) -> Cues:
    """The errors at this time on the last three such weekdays, less their days' levels."""
    outlook, most = view.outlook, FURTHEST * view.spread
    drift = (levels.own - levels.now[:, None])[..., None] * past_shapes[:, 1:]
    detail = smooth((outlook.errors[:, 1:] - drift) * outlook.known[:, 1:], 15 * MINUTE)
    first, second, third = (detail[view.morning, view.age(n) - 1, view.step] for n in range(3))
    twice = middle(first, second, 0)
    return {
        "last week": first.clip(-most, most),
        "last week's draw": standing_out(first, most),
        "two weeks": twice,
        "weekly draw": standing_out(twice, DRAW * view.spread),
        "three weeks": middle(first, second, third),
    }


def _calendar(view: View, towards_any_day: np.ndarray) -> Cues:
    off = view.outlook.days.roles >= SATURDAY
    bridge = (~off & np.roll(off, 1) & np.roll(off, -1))[view.day]
    return {
        "always": np.ones_like(view.spread),
        "holiday": view.role == HOLIDAY,
        "bridge": bridge,
        "bridge shape": 3 * bridge * towards_any_day,
    }


def _weather(view: View) -> Cues:
    """Against the days that made the level, so that unknown weather is simply no news."""
    days, fade = view.outlook.days, fading(HALF_LIFE)
    rain = np.maximum(days.rain, 0)
    soaked = np.convolve(np.nan_to_num(rain), DRYING ** np.arange(1, 8))[: len(rain)]
    soaked[np.isnan(rain)] = np.nan
    daily = {
        "heat": days.max_temperature / HEAT,
        "rain": np.log1p(rain),
        "wet soil": np.log1p(np.append(np.nan, soaked[:-1])),
    }
    cues = {}
    for name, values in daily.items():
        before = past(values, view.outlook.mornings)[:, 1:]
        mean = ratio(np.nan_to_num(before) @ fade, ~np.isnan(before) @ fade, np.nan)
        cues[name] = np.nan_to_num(values[view.day] - mean[view.morning])
    return cues
