"""Reading models that an earlier release stored."""

from typing import Any

import numpy as np

from app.forecasting import expected_flow, sums
from app.forecasting.config import DEFAULTS
from app.neural.network import Network

FORMAT_2 = Network(inputs=22, hidden=16, outputs=29)
ADDED_INPUTS, ADDED_OUTPUTS = 5, 5  # after those of format 2
DROPPED_OUTPUTS = [6, 8, 11, 18, 19, 23, 24]  # for regressors that earned nothing
LAST_STEP, STEP_BEFORE, LAST_HOUR, LAST_2_HOURS = 12, 13, 15, 18  # places among its outputs


def from_format_2(stored: dict[str, Any]) -> dict[str, Any]:
    """A like median and band. New regressors weigh nothing, and new fits are priors."""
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
    carried = np.eye(FORMAT_2.outputs)  # from each old output (rows) to its heirs
    carried[LAST_2_HOURS, LAST_HOUR] = 1
    # The step before is the last step less the last change, which has taken its place.
    carried[STEP_BEFORE, [LAST_STEP, STEP_BEFORE]] = 1, -1 / DEFAULTS.regressor_gains["last change"]
    new.output[..., : len(kept)] = old.output @ carried[:, kept]
    new.output_bias[..., : len(kept)] = old.output_bias @ carried[:, kept]
    return rewired
