"""The network's inputs: the circumstances in which it weighs the cues and sizes the band.

Each is shifted and scaled to vary by about 1 around 0.
"""

import numpy as np

from app.core.calendar import HOLIDAY, SATURDAY
from app.forecasting.features.regressors import Cues
from app.forecasting.features.residuals import View

LARGEST = 4
# The cues that are inputs too: by their size alone, or with their sign.
SIZES = "hour", "day", "two weeks", "last week", "weekday shape"
SIGNS = "heat", "rain", "wet soil"


def leads(view: View) -> dict[str, np.ndarray]:
    return {
        "next step": 2 * np.exp(-view.ahead / 1.5),
        "next hours": 2 * view.within(hours=2),
        "next day": 2 * view.within(hours=24),
    }


def inputs(view: View, shape: np.ndarray, cues: Cues) -> dict[str, np.ndarray]:
    days, spread = view.outlook.days, view.outlook.spread
    angle = view.step.astype(np.float32) * np.float32(2 * np.pi / days.steps)
    off = days.roles >= SATURDAY
    return (
        leads(view)
        | {f"{wave.__name__} {n}": wave(n * angle) for n in (1, 2) for wave in (np.sin, np.cos)}
        | {f"size of {name}": 2 * np.log1p(np.abs(cues[name])) - 0.5 for name in SIZES}
        | {f"sign of {name}": np.arcsinh(cues[name]) for name in SIGNS}
        | {
            "day off": off[view.day],
            "holiday": view.role == HOLIDAY,
            "eve of a day off": np.roll(off, -1)[view.day],
            "after a day off": np.roll(off, 1)[view.day],
            "shape": 2 * (shape - 1),
            "spread": 2 * np.log(view.spread / spread.mean(1)[view.morning]),
            "warmth": np.nan_to_num((days.max_temperature[view.day] - 18) / 8),
        }
    )
