"""Other forecasters on the same readings, each on one core. Those not installed are left out."""

import logging
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from app.core.calendar import Calendar
from app.core.time import SLOT, WEEK
from app.forecasting import model as methods
from app.forecasting import training
from app.metering.zone_data import Meter, MeterSeries, ZoneData
from bench.speed.rig import Figure, seconds
from tests.support import ZONE

Peer = Callable[[np.ndarray, np.ndarray], float]
QUANTILES = [0.1, 0.5, 0.9]

_taken: dict[tuple[Peer, bytes], float] = {}


def beside(
    path: str, ours: float, history: tuple[np.ndarray, np.ndarray], goals: dict[Peer, Any]
) -> Iterator[Figure]:
    for peer, goal in goals.items():
        if (key := (peer, history[1].tobytes())) not in _taken:
            try:
                _taken[key] = peer(*history)
            except ModuleNotFoundError as missing:
                logging.warning("Left out %s: %s", peer.__doc__, missing)
                continue
        yield Figure(path, ours, str(peer.__doc__), _taken[key], goal)


def chronos(times: np.ndarray, values: np.ndarray) -> float:
    """a Chronos-2 forecast"""
    model = chronos_model()
    flow = pd.Series(values, pd.to_datetime(times, unit="ms"))

    def week() -> None:
        # One pass gives at most 1,024 steps, so the week's end comes from a coarser one.
        for step, steps in ("5min", 1024), ("15min", 672):
            context = flow.resample(step).mean().to_numpy(np.float32)[-8192:]
            model.predict_quantiles([context], steps, QUANTILES)

    week()  # its first call is slower
    return seconds(week)


@cache
def chronos_model() -> Any:
    import torch
    from chronos import Chronos2Pipeline

    torch.set_num_threads(1)
    return Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")


def prophet(times: np.ndarray, values: np.ndarray) -> float:
    """Prophet"""
    from prophet import Prophet

    def week() -> None:
        table = pd.DataFrame({"ds": pd.to_datetime(times, unit="ms"), "y": values})
        model = Prophet().fit(table)
        model.predict(model.make_future_dataframe(WEEK // SLOT, "5min", include_history=False))

    return seconds(week)


def lightgbm(times: np.ndarray, values: np.ndarray) -> float:
    """LightGBM's fit alone"""
    from lightgbm import Dataset, train

    series = MeterSeries(Meter("flow", ZONE["unit"]), times, values)
    with patch.object(methods, "fit_on_all_days", wraps=methods.fit_on_all_days) as fit:
        training.train(ZoneData((series,), Calendar(ZONE["timezone"])), int(times[-1]) + SLOT)
    _, matrix, training_set, _ = fit.call_args.args
    matrix = matrix.select(slice(len(training_set.actual)))  # whole weeks follow the samples

    def quantiles() -> None:
        rows = Dataset(
            np.hstack([matrix.gating, matrix.regressors, matrix.terms]),
            (training_set.actual - matrix.usual) / matrix.scale,
        )
        for level in QUANTILES:
            train({"objective": "quantile", "alpha": level, "num_threads": 1, "verbose": -1}, rows)

    return seconds(quantiles)
