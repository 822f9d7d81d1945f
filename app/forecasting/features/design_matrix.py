"""The design matrix: each sample's usual flow, regressors, gating inputs and correction terms."""

from typing import NamedTuple, Self

import numpy as np

from app.core.calendar import HOLIDAY, SATURDAY
from app.core.time import DAY, HOUR
from app.forecasting.config import ForecastConfig
from app.forecasting.correction import correction_terms
from app.forecasting.days import Days, lagged
from app.forecasting.features.regressors import Columns, build_regressors, volatility
from app.forecasting.features.residuals import ResidualHistory, SampleContext, residual_history
from app.forecasting.features.seasonal_profile import ProfileState, estimate_levels, profiles_on
from app.forecasting.samples import Samples

# The regressors that are gating inputs too: by their size alone, or with their sign.
GATED_BY_SIZE = "last hour", "last day", "two weeks", "last week", "weekday profile"
GATED_WITH_SIGN = "temperature", "rain", "wet soil"


class DesignMatrix(NamedTuple):
    """A row for each sample. Working in residual scales lets one setting suit zones of any size.

    Attributes:
        usual: The usual flow in m3/h, shape (samples,).
        scale: The residual scale in m3/h, shape (samples,).
        gating: The network's inputs, shape (samples, inputs).
        regressors: What its outputs weigh, in scales, shape (samples, regressors).
        terms: What the correction's coefficients weigh, in scales, shape (samples, terms).
        set_aside: What a typical day loses as events, in scales, shape (samples,).
        near: From 1 at no lead to 0 after some hours, shape (samples,).
        floor: The least flow to forecast, in m3/h, shape (samples,).
    """

    usual: np.ndarray
    scale: np.ndarray
    gating: np.ndarray
    regressors: np.ndarray
    terms: np.ndarray
    set_aside: np.ndarray
    near: np.ndarray
    floor: np.ndarray

    def select(self, rows: np.ndarray | slice) -> Self:
        return type(self)(*(column[rows] for column in self))


def build_features(
    state: ProfileState, days: Days, samples: Samples, config: ForecastConfig
) -> tuple[DesignMatrix, ResidualHistory, ProfileState]:
    """The default method's features, and the profile's state on the last origin day."""
    origin_days = np.unique(samples.origin // days.steps)
    profiles = profiles_on(state, days, origin_days, config)
    rows, past_day_types = np.arange(len(origin_days)), lagged(days.day_types, origin_days, 0)
    past_profiles = profiles.curves[rows[:, None], 0, past_day_types]  # by origin day, lag, step
    past_flows = lagged(days.flow.astype(np.float32), origin_days)
    levels = estimate_levels(past_flows[:, 1:], past_profiles[:, 1:], profiles, config)
    former_level = (levels.daily - levels.robust)[..., None] * past_profiles[:, 1:]
    past_usual = levels.current[:, None, None] * past_profiles
    history = residual_history(days, origin_days, past_usual, former_level, config)

    context = SampleContext.locate(history, samples)
    variants = profiles.curves[context.row, :, days.day_types[context.day], context.step]
    regressors = build_regressors(context, variants, past_profiles, levels, config)
    gating = gating_inputs(context, variants[:, 0], regressors)
    usual = levels.current[context.row] * variants[:, 0]
    return _assemble(context, usual, gating, regressors, config), history, profiles.state


def build_classic_features(
    usual: np.ndarray, days: Days, samples: Samples, config: ForecastConfig
) -> tuple[DesignMatrix, ResidualHistory]:
    """The classic method's features, around usual flows in m3/h of shape (days, steps).

    It has no regressors, so only the correction and the band are left to fit.
    """
    origin_days = np.unique(samples.origin // days.steps)
    history = residual_history(days, origin_days, lagged(usual, origin_days, 0), 0, config)
    context = SampleContext.locate(history, samples)
    usual = usual[context.day, context.step]
    return _assemble(context, usual, _lead_inputs(context), {}, config), history


def gating_inputs(context: SampleContext, profile: np.ndarray, regressors: Columns) -> Columns:
    """The circumstances in which the network weighs the regressors and sizes the band.

    The numbers here only shift and scale each input, so that it varies by about 1 around 0.
    """
    days, scale = context.history.days, context.history.scale
    angle = context.step.astype(np.float32) * np.float32(2 * np.pi / days.steps)
    off = days.day_types >= SATURDAY
    return {
        **_lead_inputs(context),
        **{f"{wave.__name__} {n}": wave(n * angle) for n in (1, 2) for wave in (np.sin, np.cos)},
        **{name: _size(regressors[name]) for name in GATED_BY_SIZE},
        **{name: np.arcsinh(regressors[name]) for name in GATED_WITH_SIGN},
        "day off": off[context.day],
        "holiday": days.day_types[context.day] == HOLIDAY,
        "eve of a day off": np.roll(off, -1)[context.day],
        "after a day off": np.roll(off, 1)[context.day],
        "profile": 2 * (profile - 1),
        "residual scale": 2 * np.log(context.scale / scale.mean(1)[context.row]),
        "maximum temperature": np.nan_to_num((days.max_temperature[context.day] - 18) / 8),
        "volatility of 4 hours": 1.5 * np.log(volatility(context, 4 * HOUR) + 0.2),
        "volatility of a day": 1.5 * np.log(volatility(context, DAY) + 0.2),
        "analogs": _size(regressors["analogs"]),
        "last change": _size(regressors["last change"]),
        "last step": np.arcsinh(regressors["last step"]),
    }


def _size(regressor: np.ndarray) -> np.ndarray:
    return 2 * np.log1p(np.abs(regressor)) - 0.5


def _lead_inputs(context: SampleContext) -> Columns:
    return {
        "next step": 2 * np.exp(-context.lead / 1.5),
        "next hours": 2 * context.lead_decay(hours=2),
        "next day": 2 * context.lead_decay(hours=24),
    }


def _assemble(
    context: SampleContext,
    usual: np.ndarray,
    gating: Columns,
    regressors: Columns,
    config: ForecastConfig,
) -> DesignMatrix:
    def stack(columns: Columns, limit: float) -> np.ndarray:
        stacked = np.array(list(columns.values()), np.float32).reshape(len(columns), len(usual))
        return np.clip(stacked.T, -limit, limit, order="C")

    inputs, weighed = stack(gating, config.gating_clip), stack(regressors, config.regressor_clip)
    terms = correction_terms(context, config) / context.scale[:, None]
    set_aside = (context.history.set_aside / context.history.scale.mean(1))[context.row]
    near, floor = context.lead_decay(config.near_hours), context.history.floor[context.row]
    return DesignMatrix(
        usual, context.scale, inputs, weighed, terms.astype(np.float32), set_aside, near, floor
    )
