"""A real-coded genetic algorithm."""

from collections.abc import Callable

import numpy as np

CROSSOVER, MUTATION = 0.8, 0.1  # chances: for a child, and for a gene
REACH = 0.25  # how far outside its parents a child may fall, so that variety lasts
RIVALS = 3  # in the tournament that picks a parent


def ga(
    loss: Callable[[np.ndarray], np.ndarray],
    draw: Callable[[int], np.ndarray],
    rng: np.random.Generator,
    *,
    size: int = 50,
    generations: int = 50,
    spread: float = 0.3,
) -> tuple[np.ndarray, list[float]]:
    """Return the best individual, and the least loss in each generation.

    `draw(n)` gives n random individuals as rows; `loss` scores all rows at once.
    """
    population = draw(size)
    losses = loss(population)
    curve = [float(losses.min())]
    for generation in range(generations):
        rivals = rng.integers(size, size=(RIVALS, 2, size))
        winners = np.take_along_axis(rivals, losses[rivals].argmin(0)[None], 0)[0]
        mothers, fathers = population[winners]
        share = rng.uniform(-REACH, 1 + REACH, population.shape)
        children = mothers + (rng.random((size, 1)) < CROSSOVER) * share * (fathers - mothers)
        mutated = rng.random(population.shape) < MUTATION
        children[mutated] += rng.normal(0, spread * (1 - generation / generations), mutated.sum())
        children[0] = population[losses.argmin()]
        population, losses = children, loss(children)
        curve.append(float(losses.min()))
    return population[losses.argmin()], curve
