"""Training by Levenberg-Marquardt: Gauss-Newton steps, damped until they help."""

import numpy as np

from app.neural.network import Network

FIRST_MU, MIN_MU, MAX_MU, MU_FACTOR = 1e-3, 1e-9, 1e10, 10  # mu is the damping
# Training has stalled when this many epochs gain less than this share of the loss.
PATIENCE, MIN_GAIN = 20, 1e-2


def jacobian(network: Network, weights: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Each output's slope by each weight, (rows * outputs, weights), from one backward pass."""
    rows = x[:, None, None, :]
    _, activity = network.forward(weights, rows)
    one_output = np.tile(np.eye(network.outputs)[:, None, :], (len(x), 1, 1, 1))
    return network.backward(weights, rows, activity, one_output).reshape(-1, network.size)


def lm(
    network: Network, weights: np.ndarray, x: np.ndarray, y: np.ndarray, epochs: int, goal: float
) -> tuple[np.ndarray, list[float]]:
    """Fit `x`, (rows, inputs), to `y`, (rows, outputs), until the mean squared error is `goal`.

    Returns the weights, and that error before training and after each epoch.
    """
    mu = FIRST_MU
    error = (y - network.predict(weights, x)).ravel()
    curve = [float(np.mean(error**2))]
    while len(curve) <= epochs and curve[-1] > goal and not _stalled(curve):
        j = jacobian(network, weights, x)
        # (J'J + mu I)^-1 J'e equals J'(JJ' + mu I)^-1 e: solve the smaller system.
        wide = len(j) < network.size
        square, side = (j @ j.T, error) if wide else (j.T @ j, j.T @ error)
        while True:
            step = np.linalg.solve(square + mu * np.eye(len(square)), side)
            trial = weights + (j.T @ step if wide else step)
            trial_error = (y - network.predict(trial, x)).ravel()
            loss = float(np.mean(trial_error**2))
            if loss < curve[-1]:
                break
            mu *= MU_FACTOR
            if mu > MAX_MU:
                return weights, curve
        weights, error, mu = trial, trial_error, max(mu / MU_FACTOR, MIN_MU)
        curve.append(loss)
    return weights, curve


def _stalled(curve: list[float]) -> bool:
    return len(curve) > PATIENCE and curve[-1] > (1 - MIN_GAIN) * curve[-1 - PATIENCE]
