"""The forecasting methods behind one interface, and how a fitted one is stored."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np

from app.core.arrays import means, take
from app.core.time import SLOT, WEEK, Duration, Instant
from app.forecasting.classic import ClassicProfile
from app.forecasting.config import ForecastConfig
from app.forecasting.days import Days, tabulate
from app.forecasting.features.design_matrix import (
    DesignMatrix,
    build_classic_features,
    build_features,
)
from app.forecasting.features.residuals import ResidualHistory
from app.forecasting.features.seasonal_profile import ProfileState, profiles_on
from app.forecasting.forecast import CONTEXT, Week, forecast, without_band
from app.forecasting.migration import from_format_2
from app.forecasting.network import Parameters, fit_before_holdout, fit_on_all_days
from app.forecasting.samples import Samples, TrainingSet
from app.forecasting.sums import Estimate
from app.metering import zone
from app.metering.zone_data import ZoneData

Method = Literal["default", "classic"]

FORMAT = 3  # raise it whenever stored numbers would mean something else, as with a new input
DIGITS = 4  # of each stored number: no meter is better


class Forecaster(ABC):
    """What every method can do."""

    method: ClassVar[str]

    @classmethod
    @abstractmethod
    def fit(cls, training: TrainingSet, rng: np.random.Generator) -> tuple[Self, Estimate]:
        """Fit to all the days.

        Also returns the flows, in m3/h, that a fit without the held-out days gave their samples.
        """

    @abstractmethod
    def predict(self, data: ZoneData, start: Instant) -> Week:
        """The week from `start`, from the readings before it."""

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, "method": self.method}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """The reverse of `to_json`, for the present `FORMAT`."""
        return cls()


@dataclass(frozen=True)
class Model(Forecaster):
    """A method that a zone can run on: a usual flow, the network and the weekday correction."""

    profile_type: ClassVar[type]

    step: Duration
    profile: Any  # of that type
    parameters: Parameters
    config: ForecastConfig

    @property
    def hidden_units(self) -> int:
        return self.config.hidden_units

    @abstractmethod
    def features(self, days: Days, samples: Samples) -> tuple[DesignMatrix, ResidualHistory]:
        """The samples' design matrix, and the residual history that it was built from."""

    def predict(self, data: ZoneData, start: Instant) -> Week:
        return forecast(self, data, start)

    def updated(self, days: Days) -> Self:
        """With what it can learn from later days without being fitted again."""
        return self

    def to_json(self) -> dict[str, Any]:
        fitted = {"step": self.step, "usual": asdict(self.profile)} | self.parameters._asdict()
        return super().to_json() | _rounded(fitted) | {"config": asdict(self.config)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        usual, config = stored["usual"].items(), stored.get("config", {}).items()
        return cls(
            stored["step"],
            cls.profile_type(**{name: _as_array(value) for name, value in usual}),
            Parameters(**{name: np.array(stored[name]) for name in Parameters._fields}),
            ForecastConfig(**{name: _as_tuple(value) for name, value in config}),
        )


class DefaultModel(Model):
    """The seasonal profile times the level, plus regressors that the network weighs."""

    method, profile_type = "default", ProfileState

    @classmethod
    def fit(cls, training: TrainingSet, rng: np.random.Generator) -> tuple[Self, Estimate]:
        days, samples, config = training.days, training.samples_and_weeks, training.config
        matrix, _, state = build_features(ProfileState.empty(days.steps), days, samples, config)
        first, holdout = fit_before_holdout(matrix, training, rng)
        return cls(days.step, state, fit_on_all_days(first, matrix, training, rng), config), holdout

    def features(self, days: Days, samples: Samples) -> tuple[DesignMatrix, ResidualHistory]:
        return build_features(self.profile, days, samples, self.config)[:2]

    def updated(self, days: Days) -> Self:
        last_day = np.array([len(days.flow) - 1])
        return replace(self, profile=profiles_on(self.profile, days, last_day, self.config).state)


class ClassicModel(Model):
    """A network from time of day, day off and temperature straight to flow, with no regressors."""

    method, profile_type = "classic", ClassicProfile

    @property
    def hidden_units(self) -> int:
        return self.profile.hidden

    @classmethod
    def fit(cls, training: TrainingSet, rng: np.random.Generator) -> tuple[Self, Estimate]:
        days, samples, config = training.days, training.samples_and_weeks, training.config
        profile = ClassicProfile.fit(days, training.cut, config, rng)
        matrix, _ = build_classic_features(profile.flows(days), days, samples, config)
        first, holdout = fit_before_holdout(matrix, training, rng)
        profile = ClassicProfile.fit(days, days.flow.size, config, rng, profile.hidden)
        matrix, _ = build_classic_features(profile.flows(days), days, samples, config)
        return cls(
            days.step, profile, fit_on_all_days(first, matrix, training, rng), config
        ), holdout

    def features(self, days: Days, samples: Samples) -> tuple[DesignMatrix, ResidualHistory]:
        return build_classic_features(self.profile.flows(days), days, samples, self.config)


class FourWeekMean(Forecaster):
    """The baseline: the mean of the same time in the four weeks before. It learns nothing."""

    method = "four-week mean"

    @classmethod
    def fit(cls, training: TrainingSet, rng: np.random.Generator) -> tuple[Self, Estimate]:
        origin, target = (positions[training.held_out] for positions in training.samples)
        flow = _seasonal_mean(training.days, origin, target)
        return cls(), Estimate(flow, np.nan * flow, flow, np.nan * flow)

    def predict(self, data: ZoneData, start: Instant) -> Week:
        data = data.between(zone.oldest(data), start)
        days = tabulate(data, zone.demand(data, start - CONTEXT, start), SLOT)
        times = np.arange(start, start + WEEK, SLOT)
        target = days.position(times)
        flow = np.nan_to_num(_seasonal_mean(days, target[0], target), nan=np.nanmean(days.flow))
        return Week(times, without_band(flow), uncorrected=None)


MODELS: dict[str, type[Model]] = {"default": DefaultModel, "classic": ClassicModel}
FORECASTERS: dict[str, type[Forecaster]] = {**MODELS, FourWeekMean.method: FourWeekMean}


def load_model(stored: dict[str, Any]) -> Model | None:
    """The stored model; None if its format cannot be read, so that it must be fitted again."""
    if stored.get("format") == 2:
        stored = from_format_2(stored)
    return MODELS[stored["method"]].from_json(stored) if stored.get("format") == FORMAT else None


def _seasonal_mean(days: Days, origin: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The same time in the four weeks before; lacking that, on the four days before; else NaN."""

    def mean(period: int) -> np.ndarray:
        latest = target - period * ((target - origin) // period + 1)
        flows = take(days.flow.ravel(), latest[:, None] - period * np.arange(4))
        return means(flows)

    weekly = mean(7 * days.steps)
    return np.where(np.isnan(weekly), mean(days.steps), weekly)


def _rounded(part: Any) -> Any:
    if isinstance(part, dict):
        return {name: _rounded(value) for name, value in part.items()}
    if isinstance(part, np.ndarray):
        return _rounded(part.tolist())
    if isinstance(part, list):
        return [_rounded(value) for value in part]
    return float(f"{part:.{DIGITS}g}") if isinstance(part, float) else part


def _as_array(part: Any) -> Any:
    return np.array(part) if isinstance(part, list) else part


def _as_tuple(part: Any) -> Any:
    return tuple(map(_as_tuple, part)) if isinstance(part, list) else part
