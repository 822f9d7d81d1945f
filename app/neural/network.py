"""A network of one hidden layer. Its weights are one flat vector, which any trainer can move."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np


class Layers(NamedTuple):
    """Views into a weight vector."""

    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray
    skip: np.ndarray


@dataclass(frozen=True)
class Network:
    """Weights may have leading axes: a whole population then runs in one array operation."""

    inputs: int
    hidden: int
    outputs: int
    activation: Literal["tanh", "sigmoid"] = "tanh"
    skip: bool = False  # a linear path from inputs to outputs

    @cached_property
    def shapes(self) -> list[tuple[int, int]]:
        return [
            (self.inputs, self.hidden),
            (1, self.hidden),
            (self.hidden, self.outputs),
            (1, self.outputs),
            (self.inputs * self.skip, self.outputs),
        ]

    @cached_property
    def size(self) -> int:
        return sum(rows * columns for rows, columns in self.shapes)

    def layers(self, weights: np.ndarray) -> Layers:
        views, start = [], 0
        for rows, columns in self.shapes:
            end = start + rows * columns
            views.append(weights[..., start:end].reshape(*weights.shape[:-1], rows, columns))
            start = end
        return Layers(*views)

    def initial(self, rng: np.random.Generator, *population: int) -> np.ndarray:
        """Random weights, small enough that no unit starts saturated."""
        weights = np.zeros((*population, self.size))
        layers = self.layers(weights)
        for layer in (layers.hidden, layers.output):
            layer[...] = rng.normal(0, layer.shape[-2] ** -0.5, layer.shape)
        return weights

    def forward(self, weights: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the outputs, and the hidden activity that `backward` needs."""
        layers = self.layers(weights)
        drive = x @ layers.hidden + layers.hidden_bias
        # The sigmoid, written with tanh, cannot overflow.
        activity = np.tanh(drive) if self.activation == "tanh" else 0.5 + 0.5 * np.tanh(drive / 2)
        y = activity @ layers.output + layers.output_bias
        return (y + x @ layers.skip if self.skip else y), activity

    def predict(self, weights: np.ndarray, x: np.ndarray) -> np.ndarray:
        return self.forward(weights, x)[0]

    def backward(
        self, weights: np.ndarray, x: np.ndarray, activity: np.ndarray, by_output: np.ndarray
    ) -> np.ndarray:
        """Turn a loss's gradient by the outputs into its gradient by the weights."""
        slope = 1 - activity**2 if self.activation == "tanh" else activity * (1 - activity)
        by_drive = (by_output @ self.layers(weights).output.mT) * slope
        gradient = np.empty((*by_output.shape[:-2], self.size), weights.dtype)
        layers = self.layers(gradient)
        each = np.ones((1, by_output.shape[-2]), by_output.dtype)  # sums rows faster than `sum`
        layers.hidden[...] = x.mT @ by_drive
        layers.hidden_bias[...] = each @ by_drive
        layers.output[...] = activity.mT @ by_output
        layers.output_bias[...] = each @ by_output
        if self.skip:
            layers.skip[...] = x.mT @ by_output
        return gradient
