"""Reading models that an earlier release stored."""

from typing import Any

import numpy as np

from app.forecasting import expected_flow, sums
from app.neural.network import Network

FORMAT_2 = Network(inputs=22, hidden=16, outputs=29)
ADDED_INPUTS, ADDED_OUTPUTS = 3, 5  # after those of format 2
DROPPED_OUTPUTS = [8, 19, 24]  # for "last week's draw", "last day, in proportion" and "bridge"


def from_format_2(stored: dict[str, Any]) -> dict[str, Any]:
    """Nearly the same median and band. New regressors weigh nothing, and new fits are priors."""
    weights = np.array(stored["weights"])
    if stored["method"] == "default":
        weights = _rewired(weights)
    learned = {name: stored[name] for name in ("method", "step", "usual", "coefficients")}
    priors = {"skew": expected_flow.PRIOR, "sums": sums.PRIOR}
    return learned | priors | {"format": 3, "weights": weights}


def _rewired(weights: np.ndarray) -> np.ndarray:
    kept = np.delete(np.arange(FORMAT_2.outputs), DROPPED_OUTPUTS)
    network = Network(FORMAT_2.inputs + ADDED_INPUTS, FORMAT_2.hidden, len(kept) + ADDED_OUTPUTS)
    rewired = np.zeros((len(weights), network.size))
    old, new = FORMAT_2.layers(weights), network.layers(rewired)
    new.hidden[:, : FORMAT_2.inputs] = old.hidden
    new.hidden_bias[...] = old.hidden_bias
    new.output[..., : len(kept)] = old.output[..., kept]
    new.output_bias[..., : len(kept)] = old.output_bias[..., kept]
    return rewired
